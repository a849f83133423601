package dev.nightjar.api;

/** Makes a broker a node of a cluster. {@code dev.nightjar.cluster.Cluster}, in {@code nightjar-cluster}, implements it. */
public interface ClusterNode {
    /** Gives the broker the node's replicated log. Applications have no use for this. */
    <T> T unwrap(Class<T> type);
}
