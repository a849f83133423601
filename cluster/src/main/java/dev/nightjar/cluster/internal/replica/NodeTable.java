package dev.nightjar.cluster.internal.replica;

import dev.nightjar.internal.state.Command;
import dev.nightjar.internal.state.CommitRules;
import dev.nightjar.internal.state.IndexPartitions;
import dev.nightjar.internal.state.StateLimits;
import dev.nightjar.internal.store.StoreUsage;
import dev.nightjar.internal.time.BrokerTime;
import dev.nightjar.mqtt.codec.Reader;
import dev.nightjar.mqtt.codec.Subscription;
import dev.nightjar.mqtt.codec.Writer;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What the log has said about the nodes. Like the state itself, it is the same on every replica. */
final class NodeTable {
    /** The most that one entry advances the silence clock, so that neither an election nor a clock's jump counts as silence. */
    private static final long LONGEST_STEP_MILLIS = 1500;

    /** Since format 2, the stored table begins with this. In format 1 it began with the cluster id, which is 0 or negative. */
    private static final long FORMAT = 2;

    private static final int GENERATIONS = (1 << 23) / IndexPartitions.MOST_NODES - 1;

    static final class Node {
        final String name;
        long incarnation;
        long sequence;

        /** 0 while the node is away. */
        int nodeEpoch;

        long joinNumber;
        long heardAt;
        /** How far its time of day is from the cluster's time. */
        long skewMillis;

        StoreUsage usage = new StoreUsage(0, Long.MAX_VALUE, 0);
        NodeConfig config = NodeConfig.NONE;
        Writer parts = new Writer();

        Node(String name) {
            this.name = name;
        }
    }

    final Map<String, Node> nodes = new TreeMap<>();
    long clusterId;
    /** The cluster's time, which never jumps, and the leader's time of day. */
    BrokerTime time = new BrokerTime(0, 0);

    /** The offset of the state's deadlines from the cluster's time. It is not 0 if they came from an import. */
    long shiftMillis;

    /** In a snapshot, the commands that the state machine had deferred. */
    List<Command> deferred = List.of();

    /** The node that is importing a single node's data, or the empty string. */
    String importer = "";

    long importId;
    private long silenceClockMillis;
    private long joins;

    /** A node that outlived the leader may know better than a restarted one how much time has passed. */
    void advanceTo(BrokerTime leaders, @Nullable BrokerTime proposers) {
        long millis = proposers == null
                ? leaders.millis()
                : Math.max(time.millis(), Math.max(leaders.millis(), proposers.millis()));
        silenceClockMillis += Math.clamp(millis - time.millis(), 0, LONGEST_STEP_MILLIS);
        time = new BrokerTime(millis, leaders.wallMillis());
    }

    /** Returns the time that the state machine goes by. */
    BrokerTime stateTime() {
        return new BrokerTime(time.millis() + shiftMillis, time.wallMillis());
    }

    @Nullable
    Node node(String name) {
        return nodes.get(name);
    }

    long skewMillisOf(String name) {
        Node node = nodes.get(name);
        return node == null ? time.skewMillis() : node.skewMillis;
    }

    /** Begins a node's incarnation, without a node epoch. */
    Node open(LogEntry entry) {
        long skewMillis = skewMillisOf(entry.node());
        Node node = nodes.computeIfAbsent(entry.node(), Node::new);
        node.skewMillis = skewMillis;
        node.incarnation = entry.incarnation();
        node.parts = new Writer();
        node.nodeEpoch = 0;
        recordHeard(node, entry);
        clusterId = clusterId != 0 ? clusterId : entry.incarnation();
        return node;
    }

    void recordHeard(Node node, LogEntry entry) {
        node.sequence = entry.sequence();
        node.usage = entry.usage();
        node.heardAt = silenceClockMillis;
        // Before its first entry is applied, a node may not know the cluster's time.
        if (entry.sequence() > 0 && entry.time() != null) {
            node.skewMillis = entry.time().skewMillis();
        }
    }

    long silentMillis(Node node) {
        return silenceClockMillis - node.heardAt;
    }

    /** Gives a node a new epoch that maps to a free index partition. If all partitions are taken, it gets none. */
    void assignEpoch(Node node) {
        node.joinNumber = ++joins;
        node.nodeEpoch = IntStream.range(0, IndexPartitions.MOST_NODES)
                .filter(partition ->
                        joined().noneMatch(other -> other.nodeEpoch % IndexPartitions.MOST_NODES == partition))
                .map(partition -> (int) (1 + joins % GENERATIONS) * IndexPartitions.MOST_NODES + partition)
                .findFirst()
                .orElse(0);
    }

    Stream<Node> joined() {
        return nodes.values().stream().filter(node -> node.nodeEpoch != 0);
    }

    private Stream<Node> oldestFirst() {
        return nodes.values().stream().sorted(Comparator.comparingLong(node -> node.joinNumber));
    }

    /** Returns the store usage of the fullest node. */
    StoreUsage room() {
        return joined().map(node -> node.usage)
                .max(Comparator.comparingDouble(
                        usage -> (double) usage.usedBytes() / Math.max(1, usage.capacityBytes())))
                .orElse(new StoreUsage(0, Long.MAX_VALUE, 0));
    }

    /** Returns as many sessions as the smallest heap holds, and the limits of the node that joined last. */
    StateLimits limits() {
        List<StateLimits> present = oldestFirst()
                .filter(node -> node.nodeEpoch != 0)
                .map(node -> node.config.limits())
                .toList();
        StateLimits newest = present.isEmpty() ? NodeConfig.NONE.limits() : present.getLast();
        long sessions = present.stream().mapToLong(StateLimits::sessions).min().orElse(newest.sessions());
        return new StateLimits(sessions, newest.queuedPerSession(), 0, newest.maxExpirySeconds(), commitRules());
    }

    /** Returns the rules of the smallest heap. A node that is away counts too, since it will apply the same entries. */
    private CommitRules commitRules() {
        return nodes.values().stream()
                .map(node -> node.config.limits().commits())
                .min(Comparator.comparingInt(CommitRules::format)
                        .reversed()
                        .thenComparingLong(CommitRules::allowanceBytes))
                .orElse(NodeConfig.NONE.limits().commits());
    }

    /** Returns the bridges and feeds of all nodes, also of those that are away. Where they differ, the latest to join counts. */
    Command.ConfigureSessions configuredSessions() {
        var all = new TreeMap<String, List<Subscription>>();
        oldestFirst().forEach(node -> all.putAll(node.config.configuredSessions()));
        return new Command.ConfigureSessions(all);
    }

    /** Returns the bridges and feeds that a node must run: those of its own that no node that joined earlier has. */
    Set<String> sessionsOwnedBy(Node node) {
        var ownedSessions = new HashSet<>(node.config.configuredSessions().keySet());
        joined().filter(other -> other.joinNumber < node.joinNumber)
                .forEach(other -> ownedSessions.removeAll(
                        other.config.configuredSessions().keySet()));
        return ownedSessions;
    }

    byte[] toBytes() {
        var out = new Writer()
                .i64(FORMAT)
                .i64(clusterId)
                .i64(time.wallMillis())
                .string(importer)
                .i64(importId)
                .i64(silenceClockMillis)
                .i64(joins);
        return out.list(nodes.values(), node -> {
                    out.string(node.name)
                            .i64(node.incarnation)
                            .i64(node.sequence)
                            .u32(node.nodeEpoch)
                            .i64(node.joinNumber)
                            .i64(node.heardAt);
                    node.config
                            .write(LogEntry.write(out, node.usage))
                            .block(node.parts.toBytes())
                            .i64(node.skewMillis);
                })
                .i64(time.millis())
                .i64(shiftMillis)
                .list(deferred, command -> CommandCodec.write(out, command))
                .toBytes();
    }

    static NodeTable of(byte[] stored) {
        var in = Reader.of(stored);
        var nodeTable = new NodeTable();
        long first = in.i64();
        boolean format1 = first != FORMAT;
        nodeTable.clusterId = format1 ? first : in.i64();
        long wallMillis = in.i64();
        nodeTable.importer = in.text();
        nodeTable.importId = in.i64();
        nodeTable.silenceClockMillis = in.i64();
        nodeTable.joins = in.i64();
        in.list(() -> readNode(in, format1)).forEach(node -> nodeTable.nodes.put(node.name, node));
        nodeTable.time = new BrokerTime(format1 ? wallMillis : in.i64(), wallMillis);
        if (!format1) {
            nodeTable.shiftMillis = in.i64();
            nodeTable.deferred =
                    in.list(() -> CommandCodec.read(in, 0)); // Their connection numbers already have epochs.
        }
        return nodeTable;
    }

    private static Node readNode(Reader in, boolean format1) {
        var node = new Node(in.text());
        node.incarnation = in.i64();
        node.sequence = in.i64();
        node.nodeEpoch = (int) in.u32();
        node.joinNumber = in.i64();
        node.heardAt = in.i64();
        node.usage = LogEntry.readRoom(in);
        node.config = NodeConfig.read(in, format1);
        node.parts.bytes(in.block());
        node.skewMillis = format1 ? 0 : in.i64();
        return node;
    }
}
