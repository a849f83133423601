/** Queues of messages on a store, kept as runs so that the cost is per run rather than per message. */
@NullMarked
package dev.nightjar.internal.queue;

import org.jspecify.annotations.NullMarked;
