package dev.nightjar.cluster.replica;

import dev.nightjar.state.Bounds;
import dev.nightjar.state.Command;
import dev.nightjar.state.Lanes;
import dev.nightjar.store.Room;
import dev.nightjar.wire.Reader;
import dev.nightjar.wire.Subscription;
import dev.nightjar.wire.Writer;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** What the log has said about the nodes. Like the state itself, it is the same on every replica. */
final class Roster {
    /** The most that one entry moves the roster's own time, so that neither an election nor a clock's jump counts as silence. */
    private static final long LONGEST_STEP_MILLIS = 1500;

    private static final int GENERATIONS = (1 << 23) / Lanes.MOST_NODES - 1;

    static final class Node {
        final String name;
        long incarnation;
        long sequence;

        /** 0 while the node is away. */
        int seat;

        long joinNumber;
        long heardAt;
        Room room = new Room(0, Long.MAX_VALUE, 0);
        Profile profile = Profile.NONE;
        Writer parts = new Writer();

        Node(String name) {
            this.name = name;
        }
    }

    final Map<String, Node> nodes = new TreeMap<>();
    long clusterId;
    long wallMillis;

    /** The node that is bringing a single node's data, or nothing. */
    String seeder = "";

    long seedId;
    private long ticks;
    private long joins;

    void advanceTo(long millis) {
        ticks += Math.max(0, Math.min(millis - wallMillis, LONGEST_STEP_MILLIS));
        wallMillis = millis;
    }

    /** Begins a node's incarnation, without a seat. */
    Node open(LogEntry entry) {
        Node node = nodes.computeIfAbsent(entry.node(), Node::new);
        node.incarnation = entry.incarnation();
        node.parts = new Writer();
        node.seat = 0;
        hear(node, entry);
        clusterId = clusterId != 0 ? clusterId : entry.incarnation();
        return node;
    }

    void hear(Node node, LogEntry entry) {
        node.sequence = entry.sequence();
        node.room = entry.room();
        node.heardAt = ticks;
    }

    long silentMillis(Node node) {
        return ticks - node.heardAt;
    }

    /** Gives a node a seat that no earlier one had, in a lane that no other has. With all lanes taken, it gets none. */
    void seat(Node node) {
        node.joinNumber = ++joins;
        node.seat = IntStream.range(0, Lanes.MOST_NODES)
                .filter(lane -> seated().noneMatch(other -> other.seat % Lanes.MOST_NODES == lane))
                .map(lane -> (int) (1 + joins % GENERATIONS) * Lanes.MOST_NODES + lane)
                .findFirst()
                .orElse(0);
    }

    Stream<Node> seated() {
        return nodes.values().stream().filter(node -> node.seat != 0);
    }

    private Stream<Node> oldestFirst() {
        return nodes.values().stream().sorted(Comparator.comparingLong(node -> node.joinNumber));
    }

    /** Returns the room of the fullest node. */
    Room room() {
        return seated().map(node -> node.room)
                .max(Comparator.comparingDouble(room -> (double) room.usedBytes() / Math.max(1, room.capacityBytes())))
                .orElse(new Room(0, Long.MAX_VALUE, 0));
    }

    /** Returns as many sessions as the smallest heap holds, and the cap of the node that joined last. */
    Bounds bounds() {
        return oldestFirst()
                .filter(node -> node.seat != 0)
                .map(node -> node.profile.bounds())
                .reduce(
                        Profile.NONE.bounds(),
                        (older, newer) ->
                                new Bounds(Math.min(older.sessions(), newer.sessions()), newer.queuedPerSession(), 0));
    }

    /** Returns the bridges and feeds of all nodes, also of those that are away. Where they differ, the latest to join counts. */
    Command.KeepStanding standing() {
        var all = new TreeMap<String, List<Subscription>>();
        oldestFirst().forEach(node -> all.putAll(node.profile.standing()));
        return new Command.KeepStanding(all);
    }

    /** Returns the bridges and feeds that a node must work off: those that no node with an older seat has. */
    Set<String> dutiesOf(Node node) {
        var duties = new HashSet<>(node.profile.standing().keySet());
        seated().filter(other -> other.joinNumber < node.joinNumber)
                .forEach(other -> duties.removeAll(other.profile.standing().keySet()));
        return duties;
    }

    byte[] toBytes() {
        var out = new Writer()
                .i64(clusterId)
                .i64(wallMillis)
                .string(seeder)
                .i64(seedId)
                .i64(ticks)
                .i64(joins);
        return out.list(nodes.values(), node -> {
                    out.string(node.name)
                            .i64(node.incarnation)
                            .i64(node.sequence)
                            .u32(node.seat)
                            .i64(node.joinNumber)
                            .i64(node.heardAt);
                    node.profile.write(LogEntry.write(out, node.room)).block(node.parts.toBytes());
                })
                .toBytes();
    }

    static Roster of(byte[] stored) {
        var in = Reader.of(stored);
        var roster = new Roster();
        roster.clusterId = in.i64();
        roster.wallMillis = in.i64();
        roster.seeder = in.text();
        roster.seedId = in.i64();
        roster.ticks = in.i64();
        roster.joins = in.i64();
        in.list(() -> readNode(in)).forEach(node -> roster.nodes.put(node.name, node));
        return roster;
    }

    private static Node readNode(Reader in) {
        var node = new Node(in.text());
        node.incarnation = in.i64();
        node.sequence = in.i64();
        node.seat = (int) in.u32();
        node.joinNumber = in.i64();
        node.heardAt = in.i64();
        node.room = LogEntry.readRoom(in);
        node.profile = Profile.read(in);
        node.parts.bytes(in.block());
        return node;
    }
}
