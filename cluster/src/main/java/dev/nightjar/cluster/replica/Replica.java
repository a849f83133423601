package dev.nightjar.cluster.replica;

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
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Applies the log's entries. The same entries lead to the same state, whether from the beginning or from a snapshot. */
final class Replica {
    /** A node that is silent for so long loses its connections. It has given them up itself by then. */
    static final long DEPARTED_MILLIS = 15_000;

    /** From then on, a client that returns on another node need not wait for the old one. */
    static final long OVERDUE_MILLIS = 3000;

    private static final byte[] ROSTER_KEY = KeySpace.NODE_TABLE.key().toBytes();

    /** What became of an entry. */
    enum Reception {
        TAKEN,
        /** A repeat, or from an incarnation that has ended, or too early. */
        IGNORED,
        SEED_KNOWN,
        SEED_REFUSED
    }

    Roster roster = new Roster();

    private final Store store;
    private final Consumer<List<Effect>> effects;
    private StateMachine machine;

    /** Takes up what the store holds: nothing, or a snapshot. */
    Replica(Store store, Consumer<List<Effect>> effects) {
        this.store = store;
        this.effects = effects;
        Optional.ofNullable(store.get(ROSTER_KEY)).ifPresent(stored -> roster = Roster.of(stored));
        machine = load(null);
    }

    private StateMachine load(@Nullable StateMachine earlier) {
        StateMachine loaded = StateMachine.replica(store, roster.bounds(), roster.stateTime());
        if (earlier != null) {
            loaded.inherit(earlier);
        }
        var commands = new ArrayList<>(roster.deferred);
        commands.add(new Command.Tick());
        roster.deferred = List.of();
        effects.accept(loaded.apply(commands, roster.stateTime(), roster.room()).effects());
        return loaded;
    }

    Reception apply(LogEntry entry, BrokerTime stamped) {
        roster.advanceTo(stamped, entry.time());
        var commands = new ArrayList<Command>();
        Reception reception = receive(entry, commands);
        for (Roster.Node node : roster.seated().toList()) {
            if (roster.silentMillis(node) >= DEPARTED_MILLIS) {
                unseat(node, commands);
            } else if (roster.silentMillis(node) >= OVERDUE_MILLIS) {
                commands.add(new Command.DropConnections(node.nodeEpoch, true));
            }
        }
        run(commands);
        return reception;
    }

    private void run(List<Command> commands) {
        if (roster.seeder.isEmpty()) {
            machine.setLimits(roster.bounds());
            effects.accept(
                    machine.apply(commands, roster.stateTime(), roster.room()).effects());
        }
    }

    private Reception receive(LogEntry entry, List<Command> commands) {
        Roster.Node node = roster.nodes.get(entry.node());
        boolean known = node != null && node.incarnation == entry.incarnation();
        if (entry.sequence() == 0 && !known) {
            return entry.kind() == LogEntry.Kind.SEED ? beginSeed(entry) : join(entry, commands);
        }
        if (node == null
                || !known
                || entry.sequence() != node.sequence + 1
                || (node.nodeEpoch == 0 && !node.name.equals(roster.seeder))) {
            return Reception.IGNORED;
        }
        roster.hear(node, entry);
        if (entry.kind() == LogEntry.Kind.PART) {
            node.parts.bytes(entry.body());
            return Reception.TAKEN;
        }
        var body = Reader.of(
                node.parts.size() == 0
                        ? entry.body()
                        : node.parts.bytes(entry.body()).toBytes());
        node.parts = new Writer();
        switch (entry.kind()) {
            case LEAVE -> unseat(node, commands);
            case SEED_DATA -> Seed.write(body, store);
            case SEED_END -> endSeed(body.i64());
            default -> {
                while (body.hasMore()) {
                    commands.add(CommandCodec.read(body, node.nodeEpoch));
                }
            }
        }
        return Reception.TAKEN;
    }

    private Reception join(LogEntry entry, List<Command> commands) {
        if (!roster.seeder.isEmpty()) {
            return Reception.IGNORED;
        }
        Optional.ofNullable(roster.nodes.get(entry.node())).ifPresent(earlier -> unseat(earlier, commands));
        Roster.Node node = roster.open(entry);
        node.profile = Profile.read(Reader.of(entry.body()), entry.time() == null);
        roster.seat(node);
        commands.addAll(List.of(roster.standing(), new Command.Tick()));
        return Reception.TAKEN;
    }

    private static void unseat(Roster.Node node, List<Command> commands) {
        if (node.nodeEpoch != 0) {
            commands.add(new Command.DropConnections(node.nodeEpoch, false));
        }
        node.nodeEpoch = 0;
        node.parts = new Writer();
    }

    /** A seed replaces the state, so it is taken only while that holds nothing of any client's. Nobody joins meanwhile. */
    private Reception beginSeed(LogEntry entry) {
        if (Reader.of(entry.body()).i64() == roster.seedId) {
            return Reception.SEED_KNOWN;
        }
        if (roster.seeder.isEmpty()
                ? roster.seedId != 0 || !view().holdsNothing()
                : !roster.seeder.equals(entry.node())) {
            return Reception.SEED_REFUSED;
        }
        roster.nodes.values().forEach(node -> node.nodeEpoch = 0);
        Roster.Node seeder = roster.open(entry);
        seeder.profile = entry.time() == null ? seeder.profile : Profile.SEEDING;
        roster.seeder = seeder.name;
        Seed.clear(store);
        return Reception.TAKEN;
    }

    private void endSeed(long seedId) {
        roster.seeder = "";
        roster.seedId = seedId;
        roster.shiftMillis = StoredClock.resume(store, roster.time.wallMillis()) - roster.time.millis();
        machine = load(null);
    }

    /** Forgets the nodes that are no longer members, with the bridges and feeds that only they had. */
    void keepOnly(Set<String> members) {
        var commands = new ArrayList<Command>();
        roster.nodes.values().stream()
                .filter(node -> !members.contains(node.name))
                .forEach(node -> unseat(node, commands));
        if (!roster.seeder.isEmpty() && !members.contains(roster.seeder)) {
            Seed.clear(store);
            endSeed(0);
        }
        if (roster.nodes.keySet().retainAll(members)) {
            commands.add(roster.standing());
            run(commands);
        }
    }

    boolean isSeeding() {
        return !roster.seeder.isEmpty();
    }

    boolean isWaiting() {
        return machine.isAwaitingClose();
    }

    /** Has the store copied at a moment when it holds everything. */
    void checkpoint(Runnable copyStore) {
        effects.accept(machine.suspend().effects());
        roster.deferred = machine.deferredCommands();
        var changes = new Changes();
        changes.put(ROSTER_KEY, roster.toBytes(), false);
        store.write(changes, 0);
        copyStore.run();
        machine = load(machine);
    }

    StateView view() {
        return machine.view(connection -> roster.seated()
                .filter(node -> node.nodeEpoch == Origin.nodeEpochOf(connection))
                .map(node -> node.name)
                .findFirst()
                .orElse(""));
    }
}
