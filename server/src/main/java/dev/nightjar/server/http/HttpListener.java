package dev.nightjar.server.http;

import dev.nightjar.api.NightjarException;
import io.netty.util.NetUtil;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.net.KeyCertOptions;
import io.vertx.core.net.SocketAddress;
import java.net.URI;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import javax.net.ssl.KeyManagerFactory;
import org.jspecify.annotations.Nullable;

/**
 * One port of the HTTP API.
 *
 * @param keys the server's certificate and key, or null for plain HTTP
 */
public record HttpListener(
        String host, int port, @Nullable Supplier<KeyManagerFactory> keys, List<String> tlsVersions) {
    private static final int HEAD_BYTES = 32 << 10;

    /** Longer than any request may wait for its reply. */
    private static final int IDLE_SECONDS = 660;

    URI uri(int boundPort) {
        return URI.create((keys == null ? "http://" : "https://") + NetUtil.toSocketAddressString(host, boundPort));
    }

    /** All event loops share the port, even if the system picks it. */
    SocketAddress address() {
        return port != 0
                ? SocketAddress.inetSocketAddress(port, host)
                : SocketAddress.sharedRandomPort(keys == null ? 1 : 2, host);
    }

    HttpServerOptions options() {
        var options = new HttpServerOptions()
                .setAcceptBacklog(NetUtil.SOMAXCONN)
                .setHttp2ClearTextEnabled(false)
                .setPerFrameWebSocketCompressionSupported(false)
                .setPerMessageWebSocketCompressionSupported(false)
                .setMaxInitialLineLength(HEAD_BYTES)
                .setMaxHeaderSize(HEAD_BYTES)
                .setMaxChunkSize(64 << 10)
                .setIdleTimeout(IDLE_SECONDS);
        return keys == null
                ? options
                : options.setSsl(true)
                        .setKeyCertOptions(KeyCertOptions.wrap(keys.get()))
                        .setEnabledSecureTransportProtocols(Set.copyOf(tlsVersions));
    }

    NightjarException bindFailure(Throwable failure) {
        return new NightjarException(
                "cannot listen for HTTP on " + NetUtil.toSocketAddressString(host, port) + ": "
                        + String.valueOf(failure.getMessage()).replaceFirst(".*: ", ""),
                failure);
    }
}
