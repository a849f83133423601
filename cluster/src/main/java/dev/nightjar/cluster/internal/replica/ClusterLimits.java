package dev.nightjar.cluster.internal.replica;

import dev.nightjar.internal.state.CommitRules;
import dev.nightjar.internal.state.StateLimits;
import dev.nightjar.internal.store.StoreUsage;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Optional;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;

/**
 * Works out the limits in force from those of the nodes. A limit on what is kept is the most generous of all members', so
 * that one node's mistake discards nothing. Disk and heap are those that a quorum has.
 */
final class ClusterLimits {
    private final NodeTable table;

    ClusterLimits(NodeTable table) {
        this.table = table;
    }

    StateLimits limits() {
        if (table.version == 0) {
            return limitsBeforeVersions();
        }
        long sessions = heapHolders()
                .mapToLong(node -> node.config.limits().sessions())
                .min()
                .orElse(Long.MAX_VALUE);
        // A node that is away counts for the allowance, since it will apply the same entries.
        long allowanceBytes = table.nodes.values().stream()
                .mapToLong(node -> node.config.limits().commits().allowanceBytes())
                .min()
                .orElse(NodeConfig.NONE.limits().commits().allowanceBytes());
        return new StateLimits(
                sessions,
                mostGenerous(StateLimits::queuedPerSession),
                0,
                mostGenerous(StateLimits::maxExpirySeconds),
                new CommitRules(allowanceBytes, table.version));
    }

    /** Returns the highest limit, where 0 stands for none. A voter that has never been heard from may have none. */
    private long mostGenerous(ToLongFunction<StateLimits> limit) {
        LongSummaryStatistics all = table.nodes.values().stream()
                .mapToLong(node -> limit.applyAsLong(node.config.limits()))
                .summaryStatistics();
        boolean complete = all.getCount() > 0 && table.nodes.keySet().containsAll(table.voters);
        return complete && all.getMin() > 0 ? all.getMax() : 0;
    }

    /** Returns the fullest of the nodes whose disks count. */
    Optional<NodeTable.Node> fullest() {
        return (table.version == 0 ? table.joined() : diskHolders())
                .max(Comparator.comparingDouble(
                        node -> (double) node.report.usage().usedBytes() / Math.max(1, capacityBytes(node))));
    }

    StoreUsage usage() {
        return fullest().map(node -> node.report).orElse(NodeReport.NONE).usage();
    }

    /** Returns how much the log grows between two snapshots. A node that is away counts, since it must take that log too. */
    long snapshotBytes() {
        List<NodeTable.Node> expected = table.nodes.values().stream()
                .filter(node -> !table.absences.containsKey(node.name))
                .toList();
        return withoutSmallMinority(expected, ClusterLimits::capacityBytes)
                .mapToLong(node -> node.report.snapshotBytes())
                .min()
                .orElse(Long.MAX_VALUE);
    }

    /** Tells whether the cluster goes on taking messages when a store of this capacity is full. */
    boolean outgrowsDisk(long capacityBytes) {
        return isMuchLess(capacityBytes, sizeOfQuorum(table.joined().toList(), ClusterLimits::capacityBytes));
    }

    /** Tells whether the cluster may take more sessions and subscriptions than a heap of this size holds. */
    boolean outgrowsHeap(long heapBytes) {
        return isMuchLess(heapBytes, sizeOfQuorum(table.joined().toList(), ClusterLimits::heapBytes));
    }

    private Stream<NodeTable.Node> diskHolders() {
        return withoutSmallMinority(table.joined().toList(), ClusterLimits::capacityBytes);
    }

    private Stream<NodeTable.Node> heapHolders() {
        return withoutSmallMinority(table.joined().toList(), ClusterLimits::heapBytes);
    }

    private Stream<NodeTable.Node> withoutSmallMinority(
            Collection<NodeTable.Node> nodes, ToLongFunction<NodeTable.Node> size) {
        long ofQuorum = sizeOfQuorum(nodes, size);
        return nodes.stream().filter(node -> !isMuchLess(size.applyAsLong(node), ofQuorum));
    }

    /** Returns the size that a quorum of voters has at least or, if these nodes are too few for one, that all of them have. */
    private long sizeOfQuorum(Collection<NodeTable.Node> nodes, ToLongFunction<NodeTable.Node> size) {
        long[] sizes = nodes.stream()
                .filter(node -> table.voters.contains(node.name))
                .mapToLong(size)
                .sorted()
                .toArray();
        return sizes.length == 0 ? 0 : sizes[Math.max(0, sizes.length - 1 - table.voters.size() / 2)];
    }

    /** Nodes of the same size differ a little in what they have left, and none of those should be given up. */
    private static boolean isMuchLess(long size, long other) {
        return size < other / 4 * 3;
    }

    private static long capacityBytes(NodeTable.Node node) {
        return node.report.usage().capacityBytes();
    }

    private static long heapBytes(NodeTable.Node node) {
        return node.config.limits().heapBytes();
    }

    /** A log before version 5 went by the smallest heap and by the limits of the node that joined last, and must replay so. */
    private StateLimits limitsBeforeVersions() {
        List<StateLimits> present = table.oldestFirst()
                .filter(node -> node.nodeEpoch != 0)
                .map(node -> node.config.limits())
                .toList();
        StateLimits newest = present.isEmpty() ? NodeConfig.NONE.limits() : present.getLast();
        long sessions = present.stream().mapToLong(StateLimits::sessions).min().orElse(newest.sessions());
        CommitRules rules = table.nodes.values().stream()
                .map(node -> node.config.limits().commits())
                .min(Comparator.comparingInt(CommitRules::format)
                        .reversed()
                        .thenComparingLong(CommitRules::allowanceBytes))
                .orElse(NodeConfig.NONE.limits().commits());
        return new StateLimits(sessions, newest.queuedPerSession(), 0, newest.maxExpirySeconds(), rules);
    }
}
