package dev.nightjar.api;

import java.net.SocketAddress;
import java.security.cert.X509Certificate;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What a client offers to prove who it is.
 *
 * @param method the MQTT 5 Authentication Method, if the client asks for an AUTH exchange
 * @param data the Authentication Data that opens the exchange
 * @param certificates the chain that TLS verified, the client's own first; empty if it showed none
 * @param query the parameters of the WebSocket URL, decoded
 */
public record Login(
        String clientId,
        SocketAddress address,
        @Nullable String username,
        byte @Nullable [] password,
        @Nullable String method,
        byte @Nullable [] data,
        List<X509Certificate> certificates,
        Map<String, List<String>> query) {

    @Override
    public String toString() {
        return "Login[clientId=%s, address=%s, username=%s]".formatted(clientId, address, username);
    }
}
