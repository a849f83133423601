package dev.nightjar.cluster.internal.replica;

import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.internal.commitlog.CommitLog;
import dev.nightjar.internal.store.MemoryStore;
import dev.nightjar.internal.store.Store;
import dev.nightjar.mqtt.codec.Writer;
import dev.nightjar.testing.Rig;
import dev.nightjar.testing.Stores;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.NavigableMap;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;

/**
 * A replicated log in one thread, for the rig. By a seeded choice it loses, repeats and reorders entries, changes its leader,
 * and lets replicas lag by many entries. One more replica always falls so far behind that it continues from the latest
 * snapshot. At the next one, it must hold the very same bytes as those that ran through.
 */
public final class FakeRaft implements Rig.Nodes {
    private static final int ENTRIES_PER_SNAPSHOT = 7;

    /** A node that lags by more than a backlog holds would shed QoS 0, which tests of backpressure do not expect. */
    private static final int LONGEST_LAG_BYTES = 256 << 10;

    private static final Set<String> VOTERS = Set.of("n0");

    private final Random random = new Random(Long.getLong("seed", 1));
    private final List<Member> members = new ArrayList<>();
    private final List<byte[]> entries = new ArrayList<>();

    /** The snapshots, by the number of entries in them. */
    private final TreeMap<Integer, NavigableMap<byte[], byte[]>> snapshots = new TreeMap<>();

    private CommitLog.Config config;
    private Member leader;
    private Member laggard;
    private Member witness;
    private boolean woken;

    private final class Member implements ReplicatedCommitLog.Driver {
        private final Store store;
        private final ReplicatedCommitLog log;
        private final Set<PendingEntry> sent = new HashSet<>();
        private int applied;
        private int copiedAt;

        /** Starts from the latest snapshot. */
        Member(String name, Store store, CommitLog.Listener listener) {
            this.store = store;
            applied = snapshots.isEmpty() ? 0 : snapshots.lastKey();
            copiedAt = applied;
            store.write(Stores.changes(snapshots.getOrDefault(applied, new TreeMap<>(Store.KEY_ORDER))), 0);
            log = new ReplicatedCommitLog(name, store, config, null, listener, this);
            if (applied == 0) {
                log.setMembers(VOTERS, VOTERS);
            }
        }

        long lagBytes() {
            return entries.subList(applied, entries.size()).stream()
                    .mapToLong(entry -> entry.length)
                    .sum();
        }

        boolean applyNext() {
            if (applied == entries.size()) {
                return false;
            }
            log.apply(entries.get(applied++).clone());
            assertThat(!snapshots.containsKey(applied) || copiedAt == applied)
                    .as("every replica takes its snapshots at the same entries")
                    .isTrue();
            return true;
        }

        /** Sends an entry that has not been sent or, once this replica knows that the log lacks them, all again. */
        boolean propose() {
            List<PendingEntry> pending = log.pendingEntries();
            sent.retainAll(applied == entries.size() ? List.of() : pending);
            List<PendingEntry> unsent =
                    pending.stream().filter(entry -> !sent.contains(entry)).toList();
            if (!unsent.isEmpty()) {
                PendingEntry entry = unsent.get(random.nextInt(8) == 0 ? unsent.size() - 1 : 0);
                sent.add(entry);
                receive(entry);
            }
            return !unsent.isEmpty();
        }

        @Override
        public void copyStore() {
            if (applied - copiedAt >= ENTRIES_PER_SNAPSHOT) {
                copiedAt = applied;
                NavigableMap<byte[], byte[]> copy = contentOf(store);
                assertSame(copy, snapshots.computeIfAbsent(applied, _ -> copy));
            }
        }

        @Override
        public NodeReport report() {
            return new NodeReport(store.usage(), ENTRIES_PER_SNAPSHOT * Replica.LEAST_ENTRY_BYTES);
        }

        @Override
        public void wake() {
            woken = true;
        }

        @Override
        public void close() {}
    }

    @Override
    public CommitLog open(int node, Store store, CommitLog.Config config, CommitLog.Listener listener) {
        this.config = config;
        if (node == 0) {
            members.clear();
            witness = new Member("witness", new MemoryStore(Long.MAX_VALUE), (_, _) -> {});
        }
        var member = new Member("n" + node, store, listener);
        while (member.applyNext()) {}
        members.add(member);
        leader = member;
        laggard = member;
        return member.log;
    }

    @Override
    public boolean commit() {
        boolean wasWoken = woken;
        woken = false;
        var steps = new ArrayList<BooleanSupplier>();
        for (Member member : members) {
            steps.add(member::propose);
            if (member != laggard || member.lagBytes() > LONGEST_LAG_BYTES) {
                steps.add(member::applyNext);
            }
        }
        Collections.shuffle(steps, random);
        steps.add(laggard::applyNext);
        // Answering a read is a step too, and only a wake-up shows that there was one.
        return steps.stream().anyMatch(BooleanSupplier::getAsBoolean) || wasWoken;
    }

    private void receive(PendingEntry pending) {
        if (random.nextInt(11) == 0) {
            leader = members.get(random.nextInt(members.size()));
            laggard = members.get(random.nextInt(members.size()));
            return; // The old leader had not replicated it.
        }
        for (int copies = random.nextInt(5) == 0 ? 2 : 1; copies > 0; copies--) {
            var entry = new Writer().bytes(leader.log.stamp().toBytes());
            pending.bytes()
                    .forEach(part -> entry.bytes(part.array(), part.arrayOffset() + part.position(), part.remaining()));
            entries.add(entry.toBytes());
            advanceWitness();
        }
    }

    private void advanceWitness() {
        while (witness.applyNext()) {}
        if (witness.copiedAt == entries.size()) {
            witness = new Member("witness", new MemoryStore(Long.MAX_VALUE), (_, _) -> {});
        }
        int oldestNeeded =
                members.stream().mapToInt(member -> member.copiedAt).min().orElse(0);
        snapshots.headMap(oldestNeeded).clear();
        for (int i = oldestNeeded - 1; i >= 0 && entries.get(i) != null; i--) {
            entries.set(i, null);
        }
    }

    private static NavigableMap<byte[], byte[]> contentOf(Store store) {
        var copy = new TreeMap<byte[], byte[]>(Store.KEY_ORDER);
        try (Store.Cursor cursor = store.scan(new byte[0], new byte[] {-1})) {
            for (; cursor.key() != null; cursor.next()) {
                copy.put(cursor.key(), cursor.value());
            }
        }
        return copy;
    }

    private static void assertSame(NavigableMap<byte[], byte[]> copy, NavigableMap<byte[], byte[]> expected) {
        copy.forEach((key, value) -> {
            if (!Arrays.equals(value, expected.get(key))) {
                throw new AssertionError(
                        "the replicas differ at " + HexFormat.of().formatHex(key));
            }
        });
        assertThat(copy.size()).isEqualTo(expected.size());
    }
}
