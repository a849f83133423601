package dev.nightjar.admin;

import java.net.InetSocketAddress;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How a session's latest client connected: its address, and what its CONNECT said.
 *
 * @param attributes what the authenticator said about it
 * @param node the node that it connected to, or the empty string if an earlier release did not record that
 * @param listenerPort the port that it connected to, or 0 likewise
 */
public record Visit(
        @Nullable String username,
        InetSocketAddress address,
        int protocolLevel,
        int keepAliveSeconds,
        boolean cleanStart,
        boolean bridge,
        Map<String, String> attributes,
        String node,
        int listenerPort) {}
