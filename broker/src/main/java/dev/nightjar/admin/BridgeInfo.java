package dev.nightjar.admin;

import org.jspecify.annotations.Nullable;

/**
 * The state of one bridge.
 *
 * @param problem why it was last found down, until it is up again
 */
public record BridgeInfo(
        String name,
        String address,
        boolean connected,
        @Nullable String problem,
        long queued) {}
