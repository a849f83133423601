package dev.nightjar.cluster.internal.replica;

import dev.nightjar.internal.origin.Origin;
import dev.nightjar.internal.state.Command;
import dev.nightjar.internal.state.Effect;
import dev.nightjar.internal.state.StateMachine;
import dev.nightjar.internal.state.StateView;
import dev.nightjar.internal.state.StoredClock;
import dev.nightjar.internal.store.Changes;
import dev.nightjar.internal.store.KeySpace;
import dev.nightjar.internal.store.Store;
import dev.nightjar.internal.time.BrokerTime;
import dev.nightjar.mqtt.codec.Reader;
import dev.nightjar.mqtt.codec.Writer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Applies the log's entries. The same entries lead to the same state, whether from the beginning or from a snapshot. */
final class Replica {
    /** A node that is silent for this long loses its connections. By then it has closed them itself. */
    static final long LOST_MILLIS = 15_000;

    /** After this much silence, a client that reconnects to another node need not wait for its old one. */
    static final long OVERDUE_MILLIS = 3000;

    /** How many entries a snapshot may wait for, so that it need not force a takeover in progress. */
    private static final int SNAPSHOT_DELAY_ENTRIES = 200;

    private static final byte[] NODE_TABLE_KEY = KeySpace.NODE_TABLE.key().toBytes();

    /** What became of an entry. */
    enum Result {
        APPLIED,
        /** A duplicate, or from an incarnation that has ended, or sent during another node's import. */
        IGNORED,
        ALREADY_IMPORTED,
        IMPORT_REFUSED
    }

    private final NodeTable nodeTable;

    private final Store store;
    private List<Effect> effects = new ArrayList<>();
    private StateMachine machine;
    /** The entries applied since a snapshot was requested, or -1. */
    private int snapshotOverdue = -1;

    /** Loads what the store holds: nothing, or a snapshot. */
    Replica(Store store) {
        this.store = store;
        nodeTable = Optional.ofNullable(store.get(NODE_TABLE_KEY))
                .map(NodeTable::of)
                .orElseGet(NodeTable::new);
        machine = load(null);
    }

    NodeTable nodeTable() {
        return nodeTable;
    }

    /** Returns the effects since the last call, for the connections of all nodes. */
    List<Effect> takeEffects() {
        List<Effect> taken = effects;
        effects = new ArrayList<>();
        return taken;
    }

    private StateMachine load(@Nullable StateMachine earlier) {
        StateMachine loaded = StateMachine.replica(store, nodeTable.limits(), nodeTable.stateTime());
        if (earlier != null) {
            loaded.inherit(earlier);
        }
        var commands = new ArrayList<>(nodeTable.deferred);
        commands.add(new Command.Tick());
        nodeTable.deferred = List.of();
        effects.addAll(
                loaded.apply(commands, nodeTable.stateTime(), nodeTable.room()).effects());
        return loaded;
    }

    Result apply(LogEntry entry, BrokerTime stamped) {
        nodeTable.advanceTo(stamped, entry.time());
        var commands = new ArrayList<Command>();
        Result result = receive(entry, commands);
        for (NodeTable.Node node : nodeTable.joined().toList()) {
            if (nodeTable.silentMillis(node) >= LOST_MILLIS) {
                revokeEpoch(node, commands);
            } else if (nodeTable.silentMillis(node) >= OVERDUE_MILLIS) {
                commands.add(new Command.DropConnections(node.nodeEpoch, true));
            }
        }
        run(commands);
        return result;
    }

    private void run(List<Command> commands) {
        if (nodeTable.importer.isEmpty()) {
            machine.setLimits(nodeTable.limits());
            effects.addAll(machine.apply(commands, nodeTable.stateTime(), nodeTable.room())
                    .effects());
        }
    }

    private Result receive(LogEntry entry, List<Command> commands) {
        NodeTable.Node node = nodeTable.node(entry.node());
        boolean known = node != null && node.incarnation == entry.incarnation();
        if (entry.sequence() == 0 && !known) {
            return entry.kind() == LogEntry.Kind.IMPORT_BEGIN ? beginImport(entry) : join(entry, commands);
        }
        if (node == null
                || !known
                || entry.sequence() != node.sequence + 1
                || (node.nodeEpoch == 0 && !node.name.equals(nodeTable.importer))) {
            return Result.IGNORED;
        }
        nodeTable.recordHeard(node, entry);
        if (entry.kind() == LogEntry.Kind.PART) {
            node.parts.bytes(entry.body());
            return Result.APPLIED;
        }
        var body = Reader.of(
                node.parts.size() == 0
                        ? entry.body()
                        : node.parts.bytes(entry.body()).toBytes());
        node.parts = new Writer();
        switch (entry.kind()) {
            case LEAVE -> revokeEpoch(node, commands);
            case IMPORT_DATA -> StandaloneImport.write(body, store);
            case IMPORT_END -> endImport(body.i64());
            default -> {
                while (body.hasMore()) {
                    commands.add(CommandCodec.read(body, node.nodeEpoch));
                }
            }
        }
        return Result.APPLIED;
    }

    private Result join(LogEntry entry, List<Command> commands) {
        if (!nodeTable.importer.isEmpty()) {
            return Result.IGNORED;
        }
        Optional.ofNullable(nodeTable.node(entry.node())).ifPresent(earlier -> revokeEpoch(earlier, commands));
        NodeTable.Node node = nodeTable.open(entry);
        node.config = NodeConfig.read(Reader.of(entry.body()), entry.time() == null);
        nodeTable.assignEpoch(node);
        commands.addAll(List.of(nodeTable.configuredSessions(), new Command.Tick()));
        return Result.APPLIED;
    }

    private static void revokeEpoch(NodeTable.Node node, List<Command> commands) {
        if (node.nodeEpoch != 0) {
            commands.add(new Command.DropConnections(node.nodeEpoch, false));
        }
        node.nodeEpoch = 0;
        node.parts = new Writer();
    }

    /** An import replaces the state, so it is accepted only while that holds no client's data. No node joins meanwhile. */
    private Result beginImport(LogEntry entry) {
        if (Reader.of(entry.body()).i64() == nodeTable.importId) {
            return Result.ALREADY_IMPORTED;
        }
        if (nodeTable.importer.isEmpty()
                ? nodeTable.importId != 0 || !view().holdsNothing()
                : !nodeTable.importer.equals(entry.node())) {
            return Result.IMPORT_REFUSED;
        }
        nodeTable.nodes.values().forEach(node -> node.nodeEpoch = 0);
        NodeTable.Node importer = nodeTable.open(entry);
        importer.config = entry.time() == null ? importer.config : NodeConfig.IMPORTING;
        nodeTable.importer = importer.name;
        StandaloneImport.clear(store);
        return Result.APPLIED;
    }

    private void endImport(long importId) {
        nodeTable.importer = "";
        nodeTable.importId = importId;
        nodeTable.shiftMillis = StoredClock.resume(store, nodeTable.time.wallMillis()) - nodeTable.time.millis();
        machine = load(null);
    }

    /** Forgets the nodes that are no longer members, with the bridges and feeds that only they had. */
    void retainMembers(Set<String> members) {
        var commands = new ArrayList<Command>();
        nodeTable.nodes.values().stream()
                .filter(node -> !members.contains(node.name))
                .forEach(node -> revokeEpoch(node, commands));
        if (!nodeTable.importer.isEmpty() && !members.contains(nodeTable.importer)) {
            StandaloneImport.clear(store);
            endImport(0);
        }
        if (nodeTable.nodes.keySet().retainAll(members)) {
            commands.add(nodeTable.configuredSessions());
            run(commands);
        }
    }

    boolean isImporting() {
        return !nodeTable.importer.isEmpty();
    }

    /** Takes a snapshot if one has been requested and can be taken now, and tells whether it did. */
    boolean snapshotIfDue(boolean requested, Runnable copyStore) {
        snapshotOverdue += requested || snapshotOverdue >= 0 ? 1 : 0;
        if (snapshotOverdue < (machine.isAwaitingClose() ? SNAPSHOT_DELAY_ENTRIES : 0) || isImporting()) {
            return false;
        }
        snapshotOverdue = -1;
        effects.addAll(machine.suspend().effects());
        nodeTable.deferred = machine.deferredCommands();
        var changes = new Changes();
        changes.put(NODE_TABLE_KEY, nodeTable.toBytes(), false);
        store.write(changes, 0);
        copyStore.run();
        machine = load(machine);
        return true;
    }

    StateView view() {
        return machine.view(connection -> nodeTable
                .joined()
                .filter(node -> node.nodeEpoch == Origin.nodeEpochOf(connection))
                .map(node -> node.name)
                .findFirst()
                .orElse(""));
    }
}
