package dev.nightjar.admin;

import java.net.InetSocketAddress;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How a session's latest client connected: its address, and what its CONNECT said.
 *
 * @param attributes what the authenticator said about it
 */
public record Visit(
        @Nullable String username,
        InetSocketAddress address,
        int protocolLevel,
        int keepAliveSeconds,
        boolean cleanStart,
        boolean bridge,
        Map<String, String> attributes) {}
