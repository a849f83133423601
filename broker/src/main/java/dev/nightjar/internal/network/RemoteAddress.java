package dev.nightjar.internal.network;

import static java.util.Objects.requireNonNull;

import dev.nightjar.api.NightjarException;
import dev.nightjar.util.HostAndPort;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslProvider;
import io.netty.util.NetUtil;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.Map;
import java.util.Set;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/** Anremote broker's address. With TLS, its certificate and host name are verified. */
public final class RemoteAddress {
    private static final Map<String, Integer> PORTS =
            Map.of("mqtt", 1883, "tcp", 1883, "mqtts", 8883, "ssl", 8883, "ws", 80, "wss", 443);

    final URI url;
    final String host;
    final int port;
    final String serverName;
    final @Nullable SslContext tls;

    /** Takes a URL or {@code host:port}. Without a context, TLS trusts the JVM's authorities. */
    public RemoteAddress(String address, @Nullable SslContext context) {
        this(address, context, null);
    }

    /** Takes the name that TLS asks for and expects in the certificate, if that is not the address's host. */
    public RemoteAddress(String address, @Nullable SslContext context, @Nullable String expectedName) {
        url = parse(
                address.contains("://")
                        ? address
                        : (context == null && expectedName == null ? "mqtt://" : "mqtts://") + address);
        HostAndPort server = HostAndPort.of(url).orElseThrow();
        host = server.host();
        serverName = expectedName != null ? expectedName : host;
        port = server.port() >= 0 ? server.port() : requireNonNull(PORTS.get(url.getScheme()));
        boolean secure = Set.of("mqtts", "ssl", "wss").contains(url.getScheme());
        if ((context != null || expectedName != null) && !secure) {
            throw new IllegalArgumentException(
                    "there are TLS settings, but " + this + " is not encrypted; use mqtts:// or wss://");
        }
        tls = secure && context == null ? usualTls() : context;
    }

    /** The message never repeats the address, which may hold a secret. */
    private static URI parse(String address) {
        try {
            var url = new URI(address);
            if (HostAndPort.of(url).isPresent()
                    && !HostAndPort.hasUserInfo(url)
                    && PORTS.containsKey(String.valueOf(url.getScheme()))) {
                return url;
            }
        } catch (URISyntaxException e) {
            throw new IllegalArgumentException("an address is not a valid URL: " + e.getReason());
        }
        throw new IllegalArgumentException(
                "an address must be host:port, or a URL without a user name that begins with mqtt://, mqtts://, ws:// or wss://");
    }

    private static SslContext usualTls() {
        try {
            return SslContextBuilder.forClient().sslProvider(SslProvider.JDK).build();
        } catch (SSLException e) {
            throw new NightjarException("TLS cannot be set up: " + e.getMessage(), e);
        }
    }

    boolean isWebSocket() {
        return url.getScheme().startsWith("ws");
    }

    /** Leaves out the query, which may hold a token. */
    @Override
    public String toString() {
        return url.getScheme() + "://" + NetUtil.toSocketAddressString(host, port);
    }
}
