package dev.nightjar.cluster.internal.replica;

import dev.nightjar.internal.origin.Origin;
import dev.nightjar.internal.state.Command;
import dev.nightjar.internal.state.Effect;
import dev.nightjar.internal.state.PendingCommands;
import dev.nightjar.internal.state.StateLimits;
import dev.nightjar.internal.state.StateMachine;
import dev.nightjar.internal.state.StateView;
import dev.nightjar.internal.state.StoredClock;
import dev.nightjar.internal.store.Changes;
import dev.nightjar.internal.store.KeySpace;
import dev.nightjar.internal.store.Store;
import dev.nightjar.internal.store.StoreUsage;
import dev.nightjar.internal.time.BrokerTime;
import dev.nightjar.mqtt.codec.Reader;
import dev.nightjar.mqtt.codec.Writer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Applies the log's entries. The same entries lead to the same state, whether from the beginning or from a snapshot. */
final class Replica {
    /** A node that is silent for this long loses its connections. By then it has closed them itself. */
    static final long LOST_MILLIS = 15_000;

    /** After this much silence, a client that reconnects to another node need not wait for its old one. */
    static final long OVERDUE_MILLIS = 3000;

    /** How many entries a snapshot before version 5 waited for, so that it need not force a takeover in progress. */
    private static final int SNAPSHOT_DELAY_ENTRIES = 200;

    /** Small entries count as this much towards a snapshot, since replaying them takes time too. */
    static final int LEAST_ENTRY_BYTES = 4096;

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

    private final ClusterLimits limits;
    private final Store store;
    private final long heapBytes;
    private List<Effect> effects = new ArrayList<>();
    private StateMachine machine;
    private StateLimits limitsInForce = NodeConfig.NONE.limits();
    private StoreUsage usage = NodeReport.NONE.usage();
    private long bytesSinceSnapshot;

    /** Before version 5, the entries applied since a snapshot was requested, or -1. */
    private int snapshotOverdue = -1;

    /** Loads what the store holds: nothing, or a snapshot. */
    Replica(Store store, long heapBytes) {
        this.store = store;
        this.heapBytes = heapBytes;
        nodeTable = Optional.ofNullable(store.get(NODE_TABLE_KEY))
                .map(NodeTable::of)
                .orElseGet(NodeTable::new);
        limits = new ClusterLimits(nodeTable);
        requireHeap(nodeTable.heapBytes);
        machine = nodeTable.version == 0 ? load() : loadSnapshot();
    }

    ClusterLimits limits() {
        return limits;
    }

    /** Returns the limits that the last commit went by. */
    StateLimits limitsInForce() {
        return limitsInForce;
    }

    /** Returns the usage of the store that the last commit went by. */
    StoreUsage usage() {
        return usage;
    }

    /** Returns about how much the effects that have not been taken weigh, where few commands caused many. */
    long amplifiedBytes() {
        long bytes = 0;
        for (Effect effect : effects) {
            bytes += effect instanceof Effect.CommitLoad load ? load.amplifiedBytes() : 0;
        }
        return bytes;
    }

    StateMachine machine() {
        return machine;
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

    private StateMachine loadSnapshot() {
        StateMachine loaded = StateMachine.replica(store, limits.limits(), nodeTable.stateTime());
        loaded.restore(nodeTable.pending);
        nodeTable.pending = PendingCommands.NONE;
        effects.addAll(loaded.normalize(nodeTable.stateTime()).effects());
        return loaded;
    }

    /** Loads an empty store, a single node's data, or a snapshot before version 5, and runs what is due. */
    private StateMachine load() {
        StateMachine loaded = StateMachine.replica(store, limits.limits(), nodeTable.stateTime());
        var commands = new ArrayList<>(nodeTable.pending.deferred());
        commands.add(new Command.Tick());
        nodeTable.pending = PendingCommands.NONE;
        effects.addAll(
                loaded.apply(commands, nodeTable.stateTime(), limits.usage()).effects());
        return loaded;
    }

    /** A node whose heap counts for the cluster's limits is protected by those instead. */
    private void requireHeap(long neededBytes) {
        if (neededBytes > heapBytes / 2 && limits.outgrowsHeap(heapBytes)) {
            throw new ShortOfHeapException(neededBytes, heapBytes);
        }
    }

    Result apply(LogEntry entry, BrokerTime stamped) {
        if (nodeTable.version == 0 && entry.version() >= ClusterVersion.FIRST_NEGOTIATED) {
            beginVersions();
        }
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
        requireHeap(machine.heapBytes());
        return result;
    }

    private void beginVersions() {
        nodeTable.version = ClusterVersion.FIRST_NEGOTIATED;
        if (!isImporting()) {
            machine.setLimits(limits.limits());
            effects.addAll(machine.storeConnections().effects());
        }
    }

    private void run(List<Command> commands) {
        if (nodeTable.importer.isEmpty()) {
            limitsInForce = limits.limits();
            usage = limits.usage();
            machine.setLimits(limitsInForce);
            effects.addAll(machine.apply(commands, nodeTable.stateTime(), usage).effects());
        }
    }

    private Result receive(LogEntry entry, List<Command> commands) {
        NodeTable.Node node = nodeTable.node(entry.node());
        if (entry.kind() == LogEntry.Kind.STEP_OUT) {
            Optional.ofNullable(node).ifPresent(leaving -> revokeEpoch(leaving, commands));
            if (nodeTable.members.contains(entry.node())) {
                nodeTable.absences.put(entry.node(), entry.readBody().text());
            }
            return Result.APPLIED;
        }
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
        Reader body = entry.readBody();
        if (entry.kind() == LogEntry.Kind.PART || node.parts.size() > 0) {
            node.parts.bytes(body.data(), body.position(), body.end() - body.position());
            if (entry.kind() == LogEntry.Kind.PART) {
                return Result.APPLIED;
            }
            body.over(node.parts.data(), 0, node.parts.size());
            node.parts = new Writer();
        }
        switch (entry.kind()) {
            case LEAVE -> revokeEpoch(node, commands);
            case IMPORT_DATA -> StandaloneImport.write(body, store);
            case IMPORT_END -> endImport(body.i64());
            default -> {
                while (body.hasMore()) {
                    Command command = CommandCodec.read(body, node.nodeEpoch);
                    if (command instanceof Command.ConfigureSessions sessions) {
                        node.config = node.config.with(sessions);
                        command = nodeTable.configuredSessions();
                    }
                    commands.add(command);
                }
            }
        }
        return Result.APPLIED;
    }

    private Result join(LogEntry entry, List<Command> commands) {
        NodeConfig config = NodeConfig.read(entry.readBody(), entry.time() == null);
        if (isImporting() || config.version() < nodeTable.version) {
            return Result.IGNORED;
        }
        Optional.ofNullable(nodeTable.node(entry.node())).ifPresent(earlier -> revokeEpoch(earlier, commands));
        NodeTable.Node node = nodeTable.open(entry);
        node.config = config;
        nodeTable.assignEpoch(node);
        nodeTable.negotiateVersion();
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
        if (entry.readBody().i64() == nodeTable.importId) {
            return Result.ALREADY_IMPORTED;
        }
        if (nodeTable.importer.isEmpty()
                ? nodeTable.importId != 0 || !view().holdsNothing()
                : !nodeTable.importer.equals(entry.node())) {
            return Result.IMPORT_REFUSED;
        }
        nodeTable.nodes.values().forEach(node -> node.nodeEpoch = 0);
        NodeTable.Node importer = nodeTable.open(entry);
        importer.config = entry.time() == null ? importer.config : NodeConfig.importing(entry.version());
        nodeTable.importer = importer.name;
        StandaloneImport.clear(store);
        return Result.APPLIED;
    }

    private void endImport(long importId) {
        nodeTable.importer = "";
        nodeTable.importId = importId;
        nodeTable.shiftMillis = StoredClock.resume(store, nodeTable.time.wallMillis()) - nodeTable.time.millis();
        machine = load();
    }

    /** Forgets the nodes that are no longer members, with the bridges and feeds that only they had. */
    void setMembers(Set<String> members, Set<String> voters) {
        nodeTable.members = members;
        nodeTable.voters = voters;
        nodeTable.absences.keySet().retainAll(members);
        var commands = new ArrayList<Command>();
        nodeTable.nodes.values().stream()
                .filter(node -> !members.contains(node.name))
                .forEach(node -> revokeEpoch(node, commands));
        if (!nodeTable.importer.isEmpty() && !members.contains(nodeTable.importer)) {
            StandaloneImport.clear(store);
            endImport(0);
        }
        nodeTable.negotiateVersion();
        if (nodeTable.nodes.keySet().retainAll(members)) {
            commands.add(nodeTable.configuredSessions());
            run(commands);
        }
    }

    boolean isImporting() {
        return !nodeTable.importer.isEmpty();
    }

    /**
     * Counts an entry that has been applied, and takes a snapshot if the log has grown enough. That is the same place on
     * every replica, whether or not it then copies its store.
     */
    void snapshotIfDue(long workBytes, boolean requested, Runnable copyStore) {
        if (nodeTable.version == 0) {
            reloadIfDue(requested);
            return;
        }
        // A small entry can cause much work, all of which a restart repeats unless a snapshot holds it.
        bytesSinceSnapshot += Math.max(LEAST_ENTRY_BYTES, workBytes);
        if (!isImporting() && bytesSinceSnapshot >= limits.snapshotBytes()) {
            bytesSinceSnapshot = 0;
            effects.addAll(machine.normalize(nodeTable.stateTime()).effects());
            nodeTable.pending = machine.pendingCommands();
            nodeTable.heapBytes = machine.heapBytes();
            var changes = new Changes();
            changes.put(NODE_TABLE_KEY, nodeTable.toBytes(), false);
            store.write(changes, 0);
            nodeTable.pending = PendingCommands.NONE;
            copyStore.run();
        }
    }

    /** Before version 5, every replica loaded its state again at a snapshot, and such a log must replay so. */
    private void reloadIfDue(boolean requested) {
        snapshotOverdue += requested || snapshotOverdue >= 0 ? 1 : 0;
        if (snapshotOverdue >= (machine.isAwaitingClose() ? SNAPSHOT_DELAY_ENTRIES : 0) && !isImporting()) {
            snapshotOverdue = -1;
            effects.addAll(machine.storeConnections().effects());
            nodeTable.pending = machine.pendingCommands();
            machine = load();
        }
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
