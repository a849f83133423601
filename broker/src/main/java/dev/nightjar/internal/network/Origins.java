package dev.nightjar.internal.network;

import dev.nightjar.util.HostAndPort;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaders;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Which web pages may open a WebSocket. A browser lets any page try, from inside the user's network and with the user's
 * client certificate, so where nothing else is asked of a client its origin must be known.
 *
 * @param allowed origins such as {@code https://app.example.com}, or {@code *}
 * @param needsCredentials whether clients must bring a secret that a foreign page does not have
 */
public record Origins(List<String> allowed, boolean needsCredentials) {
    private static final Pattern WEB_ORIGIN = Pattern.compile("https?://(?:\\[(.*)]|([^:]*))(?::\\d+)?");

    private static final Pattern BROWSER = Pattern.compile("Mozilla|Opera");

    boolean admit(@Nullable String origin, InetSocketAddress client, boolean hasCertificate) {
        if (origin == null || allowed.contains("*") || allowed.stream().anyMatch(origin::equalsIgnoreCase)) {
            return true;
        }
        return allowed.isEmpty()
                && ((needsCredentials && !hasCertificate)
                        || (client.getAddress().isLoopbackAddress() && isLocalPage(origin)));
    }

    /**
     * Tells whether the origin is the broker's own address, as some client libraries send it. So does a page whose name was
     * rebound to the broker's address, but no page can hide its browser's User-Agent.
     */
    static boolean isFromLibrary(HttpHeaders request) {
        String origin = request.get(HttpHeaderNames.ORIGIN, "").replaceFirst("^\\w+://", "");
        String host = request.get(HttpHeaderNames.HOST, "");
        return !BROWSER.matcher(request.get(HttpHeaderNames.USER_AGENT, "")).find()
                && withoutPort(origin).equalsIgnoreCase(withoutPort(host));
    }

    private static String withoutPort(String authority) {
        return authority.replaceFirst("(:\\d+)?/?$", "");
    }

    private static boolean isLocalPage(String origin) {
        var parts = WEB_ORIGIN.matcher(origin);
        return parts.matches() && HostAndPort.isLoopback(parts.group(1) != null ? parts.group(1) : parts.group(2));
    }
}
