package dev.nightjar.api;

import java.net.SocketAddress;
import org.jspecify.annotations.Nullable;

/**
 * What a client offers to prove who it is.
 *
 * @param method the MQTT 5 Authentication Method, if the client asks for an AUTH exchange
 * @param data the Authentication Data that opens the exchange
 */
public record Login(
        String clientId,
        SocketAddress address,
        @Nullable String username,
        byte @Nullable [] password,
        @Nullable String method,
        byte @Nullable [] data) {

    @Override
    public String toString() {
        return "Login[clientId=%s, address=%s, username=%s]".formatted(clientId, address, username);
    }
}
