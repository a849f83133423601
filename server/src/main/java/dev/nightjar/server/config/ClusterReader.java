package dev.nightjar.server.config;

import dev.nightjar.cluster.Cluster;
import dev.nightjar.cluster.Peers;
import dev.nightjar.server.tls.NodeCertificates;
import java.util.Optional;
import java.util.logging.LogManager;
import org.jspecify.annotations.Nullable;

/** Turns the cluster settings into a node, or into a handle on the cluster for a command. */
public final class ClusterReader {
    private ClusterReader() {}

    static Cluster node(Section top) {
        if (top.get(Keys.IN_MEMORY)) {
            throw top.error(Keys.IN_MEMORY, "cannot be set for a cluster's node");
        }
        Peers peers = peers(top, top.get(Keys.NODE));
        Cluster cluster =
                top.require(Keys.NODE, name -> new Cluster(name, peers)).snapshotEvery(top.get(Keys.SNAPSHOT_BYTES));
        if (top.has(Keys.CLUSTER_BIND)) {
            top.require(Keys.CLUSTER_BIND, cluster::bind);
        }
        return top.get(Keys.VOTES) ? cluster : cluster.withoutVote();
    }

    /** A command has no certificate of its own, so it presents that of any node whose key it finds. */
    public static Peers peers(Configuration configuration) {
        return peers(configuration.top(), null);
    }

    private static Peers peers(Section top, @Nullable String node) {
        LogManager.getLogManager().reset(); // gRPC would write to standard error in a format of its own.
        Optional<Peers.Tls> tls = top.map(Keys.CLUSTER_TLS, directory -> NodeCertificates.find(directory, node));
        return top.require(Keys.PEERS, nodes -> new Peers(nodes, tls.orElse(null)));
    }
}
