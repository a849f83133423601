/** The way of a message out to one session's client: at once, from a backlog in memory, or from the session's queue. */
@NullMarked
package dev.nightjar.internal.delivery;

import org.jspecify.annotations.NullMarked;
