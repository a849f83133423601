package dev.nightjar.api;

import java.net.SocketAddress;
import java.security.cert.X509Certificate;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What a client offers to prove who it is.
 *
 * @param clientId empty if the listener will make the id from the identity
 * @param method the MQTT 5 Authentication Method, if the client asks for an AUTH exchange
 * @param data the Authentication Data that opens the exchange
 * @param certificates the chain that TLS verified, the client's own first; empty if it showed none
 * @param query the parameters of the WebSocket URL, decoded
 * @param users the user database, for an authenticator that wants to consult it
 */
public record Login(
        String clientId,
        SocketAddress address,
        @Nullable String username,
        byte @Nullable [] password,
        @Nullable String method,
        byte @Nullable [] data,
        List<X509Certificate> certificates,
        Map<String, List<String>> query,
        UserDatabase users) {

    /** Returns the id that the client will have if it is allowed as someone. */
    public String clientIdAs(@Nullable String identity) {
        return clientId.isEmpty() && identity != null ? identity : clientId;
    }

    @Override
    public String toString() {
        return "Login[clientId=%s, address=%s, username=%s]".formatted(clientId, address, username);
    }
}
