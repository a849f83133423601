package dev.nightjar.util;

import io.netty.util.NetUtil;
import java.net.InetAddress;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.Objects;
import java.util.Optional;

/**
 * The server that a URL names. {@link URI} has no host for a name with an underscore, though Docker Compose gives such names.
 *
 * @param host without the brackets of an IPv6 address
 * @param port -1 if the URL has none
 */
public record HostAndPort(String host, int port) {
    /** Returns nothing if the URL has no valid host and port. */
    public static Optional<HostAndPort> of(URI url) {
        String authority = Objects.requireNonNullElse(url.getRawAuthority(), "");
        String server = authority.substring(authority.lastIndexOf('@') + 1);
        try {
            URI strict = new URI("//" + server.replace('_', 'x')).parseServerAuthority();
            return Optional.ofNullable(strict.getHost())
                    .filter(host -> strict.getPort() <= 0xFFFF)
                    .map(host -> new HostAndPort(
                            server.substring(0, host.length()).replaceAll("[\\[\\]]", ""), strict.getPort()));
        } catch (URISyntaxException e) {
            return Optional.empty();
        }
    }

    public static boolean hasUserInfo(URI url) {
        return url.getRawAuthority() != null && url.getRawAuthority().contains("@");
    }

    /** Tells whether a host is this machine. Names are never looked up, because a foreign one can be made to point at loopback. */
    public static boolean isLoopback(String host) {
        InetAddress literal = NetUtil.createInetAddressFromIpAddressString(host);
        return host.equals("localhost") || (literal != null && literal.isLoopbackAddress());
    }
}
