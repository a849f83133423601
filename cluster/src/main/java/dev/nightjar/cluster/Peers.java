package dev.nightjar.cluster;

import dev.nightjar.cluster.internal.raft.Membership;
import dev.nightjar.cluster.internal.raft.Network;
import dev.nightjar.cluster.internal.replica.ClusterReport;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.ratis.grpc.GrpcTlsConfig;
import org.apache.ratis.protocol.RaftPeer;
import org.apache.ratis.protocol.RaftPeerId;
import org.apache.ratis.security.TlsConf;
import org.apache.ratis.thirdparty.io.netty.handler.ssl.SslContext;
import org.jspecify.annotations.Nullable;

/** The addresses of a cluster's nodes, for starting a node or administering the cluster. Methods that ask the nodes block. */
public final class Peers {
    /**
     * What one node reports about itself.
     *
     * @param role leader, follower, candidate, listener, waiting, outdated or unreachable
     * @param appliedIndex the index of the last Raft log entry that it has applied, or -1
     */
    public record Status(String name, String address, String role, long appliedIndex) {}

    /**
     * What the leader reports about the cluster.
     *
     * @param version the version of the Raft log's entries, which rises once every member has a later one
     * @param warnings sentences about the nodes that are out, full, of another version or configured differently
     */
    public record Report(int version, List<String> warnings) {}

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
        network = new Network(peers, tls == null ? null : toRatis(tls));
        peers.forEach(network::requireSafe);
    }

    private static GrpcTlsConfig toRatis(Tls tls) {
        return GrpcTlsConfig.newBuilder()
                .setPrivateKey(new TlsConf.PrivateKeyConf(tls.key.toFile()))
                .setKeyCertificates(new TlsConf.CertificatesConf(tls.certificate.toFile()))
                .setTrustCertificates(new TlsConf.CertificatesConf(tls.authority.toFile()))
                .setMutualTls(true)
                // Ratis would insist on OpenSSL, whose native library cannot be loaded everywhere.
                .setSslProvider(SslContext.defaultServerProvider())
                .build();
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

    /** Asks the leader for the version that the cluster runs at, and for what needs an operator's attention. */
    public Report report() throws InterruptedException {
        ClusterReport report = new Membership(network).report();
        return new Report(report.version(), report.warnings());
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
