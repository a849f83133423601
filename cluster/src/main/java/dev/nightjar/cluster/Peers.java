package dev.nightjar.cluster;

import dev.nightjar.cluster.raft.Membership;
import dev.nightjar.cluster.raft.Network;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.ratis.grpc.GrpcTlsConfig;
import org.apache.ratis.protocol.RaftPeer;
import org.apache.ratis.protocol.RaftPeerId;
import org.jspecify.annotations.Nullable;

/** A cluster's nodes, seen from one of them or from outside. Every method that asks them blocks. */
public final class Peers {
    /**
     * What one node says of itself.
     *
     * @param role leader, follower, candidate, listener, waiting or unreachable
     * @param appliedIndex how far it has come in the log, or -1
     */
    public record Status(String name, String address, String role, long appliedIndex) {}

    /** PEM files: the authority that signed every node's certificate, and this side's certificate and PKCS#8 key. */
    public record Tls(Path authority, Path certificate, Path key) {}

    final Network network;

    /**
     * Takes each node as {@code name=host:port}.
     *
     * @throws IllegalArgumentException if one is not valid, or is off loopback and there is no TLS
     */
    public Peers(List<String> nodes, @Nullable Tls tls) {
        List<RaftPeer> peers = nodes.stream().map(Network::peer).toList();
        if (peers.isEmpty()
                || peers.stream().distinct().count() < peers.size()
                || peers.stream().map(RaftPeer::getAddress).distinct().count() < peers.size()) {
            throw new IllegalArgumentException("each node must stand once, with a name and an address of its own");
        }
        network = new Network(
                peers,
                tls == null
                        ? null
                        : new GrpcTlsConfig(tls.key.toFile(), tls.certificate.toFile(), tls.authority.toFile(), true));
        peers.forEach(network::requireSafe);
    }

    /** Returns the host of each node that is given as {@code name=host:port}, by name. */
    public static Map<String, String> hosts(List<String> nodes) {
        var hosts = new LinkedHashMap<String, String>();
        nodes.stream().map(Network::peer).forEach(peer -> hosts.put(peer.getId().toString(), Network.host(peer)));
        return hosts;
    }

    public List<Status> status() {
        return new Membership(network)
                .survey().stream()
                        .map(answer -> new Status(
                                answer.peer().getId().toString(),
                                answer.peer().getAddress(),
                                answer.role(),
                                answer.appliedIndex()))
                        .toList();
    }

    /** Adds a running node with an empty folder, and returns once it has caught up. */
    public void add(String node) throws InterruptedException {
        new Membership(network).add(Network.peer(node));
    }

    public void remove(String name) throws InterruptedException {
        new Membership(network).remove(RaftPeerId.valueOf(name));
    }
}
