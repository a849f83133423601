/**
 * Makes brokers a cluster, on Apache Ratis. Ratis's jars split packages and so cannot be modules: keep them on the class
 * path, and run with {@code --add-reads dev.nightjar.cluster=ALL-UNNAMED}.
 */
module dev.nightjar.cluster {
    requires static org.jspecify;
    requires transitive dev.nightjar.storage;
    requires org.slf4j;

    exports dev.nightjar.cluster;

    // Ratis makes its transport by reflection.
    opens dev.nightjar.cluster.internal.raft;
}
