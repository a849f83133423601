package dev.nightjar.server.config;

import dev.nightjar.cluster.Cluster;
import dev.nightjar.cluster.Peers;
import dev.nightjar.server.tls.NodeCertificates;
import java.util.logging.LogManager;
import org.jspecify.annotations.Nullable;

/** Turns the settings of a cluster into its peers, and this broker into one of them. */
final class ClusterReader {
    private ClusterReader() {}

    static Cluster node(Section top) {
        if (top.get(Keys.IN_MEMORY)) {
            throw top.error(Keys.IN_MEMORY, "cannot be set for a cluster's node");
        }
        Peers peers = peers(top, top.get(Keys.NODE));
        Cluster cluster = top.map(Keys.NODE, name -> new Cluster(name, peers))
                .orElseThrow()
                .snapshotEvery(top.get(Keys.SNAPSHOT_BYTES));
        return top.get(Keys.VOTES) ? cluster : cluster.withoutVote();
    }

    /** A command that is no node shows the certificate of any node whose key it has. */
    static Peers peers(Section top, @Nullable String node) {
        LogManager.getLogManager().reset(); // gRPC would write to standard error in a format of its own.
        top.get(Keys.PEERS);
        Peers.Tls tls = top.map(Keys.CLUSTER_TLS, directory -> NodeCertificates.find(directory, node))
                .orElse(null);
        return top.map(Keys.PEERS, nodes -> new Peers(nodes, tls)).orElseThrow();
    }
}
