package dev.nightjar.admin;

import org.jspecify.annotations.Nullable;

/**
 * The state of one bridge.
 *
 * @param problem why it is down or, while it has dead letters, why the latest was set aside
 * @param deadLetters about how many it has; they are counted every few seconds
 */
public record BridgeInfo(
        String name,
        String address,
        boolean connected,
        @Nullable String problem,
        long queued,
        long deadLetters,
        boolean paused) {}
