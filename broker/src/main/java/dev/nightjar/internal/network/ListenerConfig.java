package dev.nightjar.internal.network;

import dev.nightjar.internal.connection.ListenerAccess;
import io.netty.handler.ipfilter.IpFilterRule;
import io.netty.handler.ssl.SslContext;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Where to listen, and what lies between the socket and MQTT.
 *
 * @param tls chooses the context for each ClientHello, or is null for plain text
 * @param origins which pages may connect over WebSocket, or null for MQTT straight on the socket
 * @param proxies the addresses whose connections begin with a PROXY protocol header
 */
public record ListenerConfig(
        InetSocketAddress address,
        @Nullable Function<byte[], SslContext> tls,
        @Nullable Origins origins,
        List<IpFilterRule> proxies,
        ListenerAccess access) {
    public String scheme() {
        return origins != null ? (tls != null ? "wss" : "ws") : (tls != null ? "ssl" : "tcp");
    }
}
