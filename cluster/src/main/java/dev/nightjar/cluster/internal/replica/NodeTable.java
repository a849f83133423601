package dev.nightjar.cluster.internal.replica;

import dev.nightjar.internal.state.Command;
import dev.nightjar.internal.state.IndexPartitions;
import dev.nightjar.internal.state.PendingCommands;
import dev.nightjar.internal.time.BrokerTime;
import dev.nightjar.mqtt.codec.Reader;
import dev.nightjar.mqtt.codec.Subscription;
import dev.nightjar.mqtt.codec.Writer;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What the log has said about the nodes. Like the state itself, it is the same on every replica. */
final class NodeTable {
    /** The most that one entry advances the silence clock, so that neither an election nor a clock's jump counts as silence. */
    private static final long LONGEST_STEP_MILLIS = 1500;

    /** The stored table begins with its version. Formats 2 to 4 wrote this, and format 1 the cluster id, which is 0 or negative. */
    private static final long BEFORE_VERSIONS = 2;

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

        NodeReport report = NodeReport.NONE;

        NodeConfig config = NodeConfig.NONE;
        Writer parts = new Writer();

        Node(String name) {
            this.name = name;
        }
    }

    final Map<String, Node> nodes = new TreeMap<>();

    /** Why members have stepped out, by their names. */
    final Map<String, String> absences = new TreeMap<>();

    long clusterId;

    /** The {@link ClusterVersion} in force, or 0 before the first entry of a negotiated one. */
    int version;

    /** The Raft members, and those of them that vote. A member has a node here once it has been heard from. */
    Set<String> members = Set.of();

    Set<String> voters = Set.of();

    /** In a snapshot, about the heap that its state takes. */
    long heapBytes;

    /** The cluster's time, which never jumps, and the leader's time of day. */
    BrokerTime time = new BrokerTime(0, 0);

    /** The offset of the state's deadlines from the cluster's time. It is not 0 if they came from an import. */
    long shiftMillis;

    /** In a snapshot, the commands that the state machine had not answered. */
    PendingCommands pending = PendingCommands.NONE;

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
        absences.remove(node.name);
        node.parts = new Writer();
        node.nodeEpoch = 0;
        recordHeard(node, entry);
        clusterId = clusterId != 0 ? clusterId : entry.incarnation();
        return node;
    }

    void recordHeard(Node node, LogEntry entry) {
        node.sequence = entry.sequence();
        node.report = entry.report();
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

    /** Raises the version to the highest that every member has. */
    void negotiateVersion() {
        if (version != 0) {
            int common = members.stream()
                    .map(nodes::get)
                    .mapToInt(node -> node == null ? 0 : node.config.version())
                    .min()
                    .orElse(0);
            version = Math.max(version, common);
            ClusterVersion.require(version);
        }
    }

    Stream<Node> oldestFirst() {
        return nodes.values().stream().sorted(Comparator.comparingLong(node -> node.joinNumber));
    }

    /** Returns the bridges and feeds of all nodes, also of those that are away. Where they differ, the latest to join counts. */
    Command.ConfigureSessions configuredSessions() {
        var all = new TreeMap<String, List<Subscription>>();
        oldestFirst().forEach(node -> all.putAll(node.config.configuredSessions()));
        return new Command.ConfigureSessions(all);
    }

    /** Returns, for each bridge and feed in any node's configuration, whether this node runs it. The first to have joined does. */
    Map<String, Boolean> ownershipAt(Node node) {
        var owned = new HashMap<String, Boolean>();
        nodes.values().forEach(any -> any.config.configuredSessions().keySet().forEach(id -> owned.put(id, false)));
        node.config.configuredSessions().keySet().forEach(id -> owned.put(id, true));
        joined().filter(other -> other.joinNumber < node.joinNumber)
                .forEach(earlier -> earlier.config.configuredSessions().keySet().forEach(id -> owned.put(id, false)));
        return owned;
    }

    /** Tells whether a node runs the bridges and feeds of the registry, which the first to have joined does. */
    boolean runsStoredSessions(Node node) {
        return joined().noneMatch(other -> other.joinNumber < node.joinNumber);
    }

    byte[] toBytes() {
        var out = new Writer()
                .i64(version)
                .i64(heapBytes)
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
                            .write(node.report.write(out))
                            .block(node.parts.toBytes())
                            .i64(node.skewMillis);
                })
                .i64(time.millis())
                .i64(shiftMillis)
                .list(pending.deferred(), command -> CommandCodec.write(out, command))
                .list(pending.awaitingClose(), command -> CommandCodec.write(out, command))
                .list(new TreeSet<>(members), out::string)
                .list(new TreeSet<>(voters), out::string)
                .strings(absences)
                .toBytes();
    }

    static NodeTable of(byte[] stored) {
        var in = Reader.of(stored);
        var nodeTable = new NodeTable();
        long first = in.i64();
        boolean format1 = first < BEFORE_VERSIONS;
        boolean hasVersion = first > BEFORE_VERSIONS;
        if (hasVersion) {
            ClusterVersion.require((int) first);
            nodeTable.version = (int) first;
            nodeTable.heapBytes = in.i64();
        }
        nodeTable.clusterId = format1 ? first : in.i64();
        long wallMillis = in.i64();
        nodeTable.importer = in.text();
        nodeTable.importId = in.i64();
        nodeTable.silenceClockMillis = in.i64();
        nodeTable.joins = in.i64();
        in.list(() -> readNode(in, format1, hasVersion)).forEach(node -> nodeTable.nodes.put(node.name, node));
        nodeTable.time = new BrokerTime(format1 ? wallMillis : in.i64(), wallMillis);
        if (!format1) {
            nodeTable.shiftMillis = in.i64();
            nodeTable.pending = new PendingCommands(readCommands(in), hasVersion ? readCommands(in) : List.of());
        }
        if (hasVersion) {
            nodeTable.members = Set.copyOf(in.list(in::text));
            nodeTable.voters = Set.copyOf(in.list(in::text));
            nodeTable.absences.putAll(in.strings());
        }
        return nodeTable;
    }

    private static List<Command> readCommands(Reader in) {
        return in.list(() -> CommandCodec.read(in, 0)); // Their connection numbers already have epochs.
    }

    private static Node readNode(Reader in, boolean format1, boolean hasVersion) {
        var node = new Node(in.text());
        node.incarnation = in.i64();
        node.sequence = in.i64();
        node.nodeEpoch = (int) in.u32();
        node.joinNumber = in.i64();
        node.heardAt = in.i64();
        node.report = NodeReport.read(in, hasVersion);
        node.config = NodeConfig.read(in, format1);
        node.parts.bytes(in.block());
        node.skewMillis = format1 ? 0 : in.i64();

        return node;
    }
}
