package dev.nightjar.admin;

import dev.nightjar.api.Message;

/**
 * A message that a session has not acknowledged.
 *
 * @param position rises from each message to the next. Those that wait only in memory are listed after those of the queue.
 */
public record QueuedMessage(long position, Message message) {
    public static final long FIRST_IN_MEMORY = 1L << 52;
}
