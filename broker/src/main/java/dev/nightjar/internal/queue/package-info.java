/** Queues of messages on a store, kept as ranges so that the cost is per range rather than per message. */
@NullMarked
package dev.nightjar.internal.queue;

import org.jspecify.annotations.NullMarked;
