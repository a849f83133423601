package dev.nightjar.api;

import java.net.SocketAddress;
import org.jspecify.annotations.Nullable;

/**
 * A connected client, as hooks see it.
 *
 * @param username the name in its CONNECT, which nothing has checked unless there is an {@link Authenticator}
 * @param identity who the authenticator found it to be; null for an anonymous client
 * @param protocolLevel 3 for MQTT 3.1, 4 for 3.1.1 and 5 for 5.0
 * @param attachment what the authenticator attached to its verdict
 */
public record Client(
        String id,
        @Nullable String username,
        @Nullable String identity,
        SocketAddress address,
        int protocolLevel,
        @Nullable Object attachment) {
    @Override
    public String toString() {
        return "Client[id=%s, identity=%s, address=%s]".formatted(id, identity, address);
    }
}
