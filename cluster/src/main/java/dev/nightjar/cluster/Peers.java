package dev.nightjar.cluster;

import dev.nightjar.cluster.internal.raft.Membership;
import dev.nightjar.cluster.internal.raft.Network;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.ratis.grpc.GrpcTlsConfig;
import org.apache.ratis.protocol.RaftPeer;
import org.apache.ratis.protocol.RaftPeerId;
import org.jspecify.annotations.Nullable;

/** The addresses of a cluster's nodes, for starting a node or administering the cluster. Methods that ask the nodes block. */
public final class Peers {
    /**
     * What one node reports about itself.
     *
     * @param role leader, follower, candidate, listener, waiting or unreachable
     * @param appliedIndex the index of the last Raft log entry that it has applied, or -1
     */
    public record Status(String name, String address, String role, long appliedIndex) {}

    /** PEM files: the authority that signed every node's certificate, and this side's certificate and PKCS#8 key. */
    public record Tls(Path authority, Path certificate, Path key) {}

    private final Network network;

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
            throw new IllegalArgumentException("each node must be listed once, with its own name and address");
        }
        network = new Network(
                peers,
                tls == null
                        ? null
                        : new GrpcTlsConfig(tls.key.toFile(), tls.certificate.toFile(), tls.authority.toFile(), true));
        peers.forEach(network::requireSafe);
    }

    Network network() {
        return network;
    }

    /** Returns the host of each node that is given as {@code name=host:port}, by name. */
    public static Map<String, String> hosts(List<String> nodes) {
        var hosts = new LinkedHashMap<String, String>();
        nodes.stream().map(Network::peer).forEach(peer -> hosts.put(peer.getId().toString(), Network.host(peer)));
        return hosts;
    }

    /** Asks every member for its status. */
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

    /** Adds a running node with an empty directory, and returns once it has caught up. */
    public void add(String node) throws InterruptedException {
        new Membership(network).add(Network.peer(node));
    }

    /** Removes a node from the cluster, unless too few would then be running to make a majority. */
    public void remove(String name) throws InterruptedException {
        new Membership(network).remove(RaftPeerId.valueOf(name));
    }
}
