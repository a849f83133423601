/** What goes into the replicated log, and what each node makes of it. It has no thread, and knows nothing of Raft. */
@NullMarked
package dev.nightjar.cluster.internal.replica;

import org.jspecify.annotations.NullMarked;
