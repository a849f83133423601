package dev.nightjar;

import static java.util.Objects.requireNonNull;

import dev.nightjar.api.ReasonCode;
import dev.nightjar.api.RefusedException;
import dev.nightjar.internal.commitlog.CommitLog;
import dev.nightjar.internal.registry.RegistryChange;
import dev.nightjar.internal.registry.RegistryMirror;
import dev.nightjar.internal.registry.Table;
import dev.nightjar.internal.session.Engine;
import dev.nightjar.internal.state.Command;
import dev.nightjar.internal.state.CommitRules;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.stream.Stream;

/** Reads and changes the registry for an administrator. Every method blocks. */
final class RegistryClient {
    static final int LONGEST_NAME = 1000;

    private static final long BATCH_BYTES = 512 << 10;

    private final Engine engine;
    private final Inspector inspector;

    RegistryClient(Engine engine) {
        this.engine = engine;
        inspector = new Inspector(engine);
    }

    /** Returns a name, or throws {@link IllegalArgumentException} if no entry may have it. */
    static String checkName(String what, String name) {
        if (name.isEmpty() || name.length() > LONGEST_NAME || name.indexOf(0) >= 0) {
            throw new IllegalArgumentException(what + " must have 1 to " + LONGEST_NAME + " characters, and no U+0000");
        }
        return name;
    }

    RegistryMirror mirror() {
        return engine.registry().mirror();
    }

    Optional<byte[]> get(Table table, String name) {
        return inspector.read(view -> view.registryEntry(table, name));
    }

    <T> Stream<T> list(Table table, BiFunction<String, byte[], T> decode) {
        return inspector
                .list("", (view, from) -> view.registryEntries(table, from))
                .map(entry -> decode.apply(entry.name(), requireNonNull(entry.value())));
    }

    long size(Table table) {
        return inspector.read(view -> view.registrySize(table));
    }

    /** Removes an entry, and tells whether there was one. */
    boolean remove(Table table, String name) {
        return get(table, name).isPresent()
                && change(RegistryChange.remove(table, name).onlyIf(RegistryChange.Condition.PRESENT));
    }

    /** Makes a change unless its condition fails, and returns once it holds on every node. */
    boolean change(RegistryChange change) {
        return change(List.of(change)) >= 0;
    }

    /** Like {@link #commit}, and returns once the changes hold on every node. */
    long change(List<RegistryChange> changes) {
        long answer = commit(changes);
        if (answer >= 0) {
            awaitAllNodes();
        }
        return answer;
    }

    /** Makes changes without conditions, a batch to a commit, and returns how many of the entries existed. */
    long changeAll(Stream<RegistryChange> changes) {
        long existed = 0;
        for (Iterator<RegistryChange> rest = changes.iterator(); rest.hasNext(); ) {
            var batch = new ArrayList<RegistryChange>();
            for (long bytes = 0;
                    bytes < BATCH_BYTES && rest.hasNext();
                    bytes += batch.getLast().bytes()) {
                batch.add(rest.next());
            }
            existed += rest.hasNext() ? commit(batch) : change(batch);
        }
        return existed;
    }

    /** Makes changes atomically, and returns how many of the entries existed, or a negative number if a condition fails. */
    long commit(List<RegistryChange> changes) {
        requireFormat();
        long answer = Inspector.await(engine.submit(ticket -> new Command.ChangeRegistry(ticket, changes)));
        if (answer == Command.ChangeRegistry.NO_ROOM) {
            throw new RefusedException(ReasonCode.QUOTA_EXCEEDED, "the store is full");
        }
        return answer;
    }

    void requireFormat() {
        if (!engine.log().isReady()) {
            throw CommitLog.unavailable();
        }
        if (!CommitRules.managesFleets(engine.log().format())) {
            throw new RefusedException(
                    ReasonCode.SERVER_UNAVAILABLE,
                    "this change needs every member of the cluster to have joined it with this release");
        }
    }

    private void awaitAllNodes() {
        try {
            if (engine.registry().awaitAllNodes(engine.log(), engine.settings().clock())) {
                return;
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        throw new RefusedException(
                ReasonCode.SERVER_UNAVAILABLE,
                "the change is stored, but not every node has confirmed that it is in effect");
    }
}
