package dev.nightjar.cluster.internal.raft;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.nightjar.util.Text;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.ratis.client.RaftClient;
import org.apache.ratis.client.RaftClientConfigKeys;
import org.apache.ratis.conf.Parameters;
import org.apache.ratis.conf.RaftProperties;
import org.apache.ratis.grpc.GrpcConfigKeys;
import org.apache.ratis.grpc.GrpcTlsConfig;
import org.apache.ratis.protocol.RaftGroup;
import org.apache.ratis.protocol.RaftGroupId;
import org.apache.ratis.protocol.RaftPeer;
import org.apache.ratis.retry.RetryPolicies;
import org.apache.ratis.thirdparty.com.google.common.base.Preconditions;
import org.apache.ratis.thirdparty.com.google.common.net.HostAndPort;
import org.apache.ratis.util.TimeDuration;
import org.jspecify.annotations.Nullable;

/**
 * How nodes reach each other.
 *
 * @param peers the nodes to ask first
 * @param tls null only where all are on loopback
 */
public record Network(List<RaftPeer> peers, @Nullable GrpcTlsConfig tls) {
    /** Ratis refuses calls from another group, which keeps the releases that cannot negotiate a version apart from this one. */
    public static final RaftGroupId GROUP = groupNamed("nightjar, with versions");

    static final RaftGroupId GROUP_BEFORE_VERSIONS = groupNamed("nightjar");

    private static RaftGroupId groupNamed(String name) {
        return RaftGroupId.valueOf(UUID.nameUUIDFromBytes(name.getBytes(UTF_8)));
    }

    /** Reads {@code name=host:port}. */
    public static RaftPeer peer(String text) {
        var parts = Pattern.compile("([\\w.-]{1,64})\\s*=\\s*((?:[\\w.-]+|\\[[\\p{XDigit}:.]+]):(\\d{1,5}))")
                .matcher(text.strip());
        if (!parts.matches() || Integer.parseInt(parts.group(3)) > 0xFFFF) {
            throw new IllegalArgumentException(Text.quote(text) + " is not name=host:port, such as a=127.0.0.1:7001");
        }
        if (parts.group(2).contains("_")) {
            throw new IllegalArgumentException(
                    Text.quote(text)
                            + " has an underscore in its host name, which the cluster's transport does not take; use an alias without one, or the IP address");
        }
        return RaftPeer.newBuilder()
                .setId(parts.group(1))
                .setAddress(parts.group(2))
                .build();
    }

    /** Reads a host, or {@code host:port}. An IPv6 address needs brackets only before a port. */
    public static InetSocketAddress address(String text, int defaultPort) {
        try {
            var parts = HostAndPort.fromString(text.strip()).withDefaultPort(defaultPort);
            Preconditions.checkArgument(parts.getPort() > 0 && !text.strip().matches("\\d*|:\\d+|.*/.*|[^:]*:"));
            return InetSocketAddress.createUnresolved(parts.getHost(), parts.getPort());
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(
                    Text.quote(text) + " is not a host or host:port, such as 0.0.0.0:7001", e);
        }
    }

    public static String host(RaftPeer peer) {
        return peer.getAddress()
                .substring(0, peer.getAddress().lastIndexOf(':'))
                .replaceAll("[\\[\\]]", "");
    }

    public static int port(RaftPeer peer) {
        return Integer.parseInt(peer.getAddress().substring(peer.getAddress().lastIndexOf(':') + 1));
    }

    /** Whoever reaches a node's port can read and change everything, so only loopback goes without certificates. */
    public void requireSafe(RaftPeer peer) {
        requireSafe("the node " + peer.getId(), host(peer));
    }

    public void requireSafe(String subject, String host) {
        if (tls == null && !isLoopback(host)) {
            throw new IllegalArgumentException(
                    subject
                            + " is not on loopback, so the cluster needs cluster_tls; 'nightjar cluster certificates' makes that directory");
        }
    }

    private static boolean isLoopback(String host) {
        try {
            return Stream.of(InetAddress.getAllByName(host)).allMatch(InetAddress::isLoopbackAddress);
        } catch (UnknownHostException e) {
            return false;
        }
    }

    Parameters parameters() {
        var parameters = new Parameters();
        if (tls != null) {
            GrpcConfigKeys.TLS.setConf(parameters, tls);
        }
        return parameters;
    }

    /** Returns a client that asks one node, once. */
    RaftClient client(RaftPeer peer, Duration timeout) {
        var properties = new RaftProperties();
        RaftClientConfigKeys.Rpc.setRequestTimeout(
                properties, TimeDuration.valueOf(timeout.toMillis(), TimeUnit.MILLISECONDS));
        RaftClientConfigKeys.Async.Experimental.setSendDummyRequest(properties, false);
        return RaftClient.newBuilder()
                .setProperties(properties)
                .setParameters(parameters())
                .setRaftGroup(RaftGroup.valueOf(GROUP, peer))
                .setRetryPolicy(RetryPolicies.noRetry())
                .build();
    }
}
