package dev.nightjar.cluster.internal.replica;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.internal.commitlog.CommitLog;
import dev.nightjar.internal.store.MemoryStore;
import dev.nightjar.internal.store.Store;
import dev.nightjar.mqtt.codec.Writer;
import dev.nightjar.testing.Rig;
import dev.nightjar.testing.Stores;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * A replicated log in one thread, for the rig. It repeats entries, changes its leader and takes snapshots all the time. At each snapshot, a replica
 * that started from the one before must hold the very same bytes as those that ran through.
 */
public final class FakeRaft implements Rig.Nodes {
    private static final int ENTRIES_PER_SNAPSHOT = 7;

    private static final int ENTRIES_PER_LEADER = 11;

    private final Map<Integer, ReplicatedCommitLog> members = new TreeMap<>();
    private final List<byte[]> sinceSnapshot = new ArrayList<>();
    private final List<NavigableMap<byte[], byte[]>> copies = new ArrayList<>();
    private NavigableMap<byte[], byte[]> snapshot = new TreeMap<>(Store.KEY_ORDER);
    private CommitLog.Config config;
    private ReplicatedCommitLog witness;
    private int turn;
    private long entries;

    @Override
    public CommitLog open(int node, Store store, CommitLog.Config config, CommitLog.Listener listener) {
        this.config = config;
        if (node == 0) {
            members.clear();
            witness = null;
        }
        members.put(node, start("n" + node, store, listener));
        return members.get(node);
    }

    private ReplicatedCommitLog start(String name, Store store, CommitLog.Listener listener) {
        store.write(Stores.changes(snapshot), 0);
        var log = new ReplicatedCommitLog(name, store, config, null, listener, new ReplicatedCommitLog.Driver() {
            @Override
            public void wake() {}

            @Override
            public void copyStore() {
                var copy = new TreeMap<byte[], byte[]>(Store.KEY_ORDER);
                try (Store.Cursor cursor = store.scan(new byte[0], new byte[] {-1})) {
                    for (; cursor.key() != null; cursor.next()) {
                        copy.put(cursor.key(), cursor.value());
                    }
                }
                copies.add(copy);
            }

            @Override
            public void close() {}
        });
        sinceSnapshot.forEach(entry -> log.apply(entry.clone()));
        return log;
    }

    @Override
    public boolean commit() {
        for (int tried = 0; tried < members.size(); tried++) {
            ReplicatedCommitLog.PendingEntry pendingEntry =
                    members.get(turn++ % members.size()).pendingEntry();
            if (pendingEntry != null) {
                byte[] bytes = pendingEntry.bytes().get();
                append(bytes);
                if (entries % 5 == 0) {
                    append(bytes);
                }
                return true;
            }
        }
        return false;
    }

    private void append(byte[] bytes) {
        witness = witness != null ? witness : start("witness", new MemoryStore(Long.MAX_VALUE), (effects, size) -> {});
        ReplicatedCommitLog leader = members.get((int) (entries / ENTRIES_PER_LEADER % members.size()));
        LeaderStamp stamp = leader.stamp(++entries % ENTRIES_PER_SNAPSHOT == 0);
        byte[] entry = new Writer().bytes(stamp.toBytes()).bytes(bytes).toBytes();
        sinceSnapshot.add(entry);
        Stream.concat(members.values().stream(), Stream.of(witness)).forEach(log -> log.apply(entry.clone()));
        if (!copies.isEmpty()) {
            snapshot = copies.get(0);
            assertThat(copies).hasSize(members.size() + 1);
            for (NavigableMap<byte[], byte[]> copy : copies) {
                assertThat(copy.size()).isEqualTo(snapshot.size());
                copy.forEach((key, value) -> {
                    if (!Arrays.equals(value, snapshot.get(key))) {
                        throw new AssertionError("the replicas differ at " + new String(key, UTF_8));
                    }
                });
            }
            copies.clear();
            sinceSnapshot.clear();
            witness = null;
        }
    }
}
