package dev.nightjar.internal.state;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.nightjar.internal.registry.RegistryChange;
import dev.nightjar.internal.registry.StoredAccess;
import dev.nightjar.internal.registry.StoredUser;
import dev.nightjar.internal.registry.Table;
import dev.nightjar.internal.store.KeySpace;
import dev.nightjar.internal.store.Store;
import dev.nightjar.internal.store.Transaction;
import dev.nightjar.mqtt.codec.Reader;
import dev.nightjar.mqtt.codec.Writer;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The stored tables of users, rules, bans, bridges and feeds. It keeps nothing of them in memory but their sizes. */
final class Registry {
    private static final byte[] HEADER_KEY = KeySpace.REGISTRY.key().toBytes();
    private static final int SLICE_ENTRIES = 1000;
    private static final int SLICE_BYTES = 1 << 20;

    private final Commit commit;
    private final Transaction transaction;
    private final Map<Table, Long> sizes = new EnumMap<>(Table.class);
    private List<RegistryChange> unannounced = new ArrayList<>();
    private long revision;

    /** Loads the sizes, and hands the nodes what they mirror. */
    Registry(Commit commit, Transaction transaction) {
        this.commit = commit;
        this.transaction = transaction;
        byte[] header = transaction.get(HEADER_KEY);
        if (header != null) {
            var in = Reader.of(header);
            revision = in.i64();
            in.list(() -> Map.entry(Table.read(in), in.i64()))
                    .forEach(size -> sizes.put(size.getKey(), size.getValue()));
        }
        var mirrored = new ArrayList<RegistryChange>();
        for (Table table : Table.values()) {
            for (String from = table.isMirrored() ? "" : null; from != null; ) {
                Slice<RegistryChange, String> slice = list(table, from);
                mirrored.addAll(slice.items());
                from = slice.next();
            }
        }
        commit.emit(new Effect.RegistryChanged(revision, mirrored, true));
    }

    long revision() {
        return revision;
    }

    long size(Table table) {
        return sizes.getOrDefault(table, 0L);
    }

    boolean isEmpty() {
        return sizes.values().stream().allMatch(size -> size == 0);
    }

    byte @Nullable [] get(Table table, String name) {
        return size(table) == 0 ? null : transaction.get(key(table, name));
    }

    StoredAccess accessOf(@Nullable String identity, String clientId) {
        byte[] user = identity == null ? null : get(Table.USERS, identity);
        return new StoredAccess(
                revision,
                user == null ? null : StoredUser.of(user),
                get(Table.USER_RULES, identity == null ? StoredAccess.ANONYMOUS : identity),
                get(Table.CLIENT_RULES, clientId));
    }

    /** Lists entries in the order of their names, each as the change that would set it. */
    Slice<RegistryChange, String> list(Table table, String from) {
        var entries = new ArrayList<RegistryChange>();
        byte[] end = KeySpace.REGISTRY.key().u8(table.code() + 1).toBytes();
        try (Store.Cursor cursor = transaction.scan(key(table, from), end)) {
            long bytes = 0;
            for (byte[] key; (key = cursor.key()) != null; cursor.next()) {
                String name = new String(key, 2, key.length - 2, UTF_8);
                if (entries.size() == SLICE_ENTRIES || bytes >= SLICE_BYTES) {
                    return new Slice<>(entries, name);
                }
                entries.add(RegistryChange.put(table, name, cursor.value()));
                bytes += entries.getLast().bytes();
            }
        }
        return new Slice<>(entries, null);
    }

    /** Makes a change whatever its condition, and returns the entry's earlier value. {@link #finishRevision} must follow. */
    byte @Nullable [] write(RegistryChange change) {
        byte[] before = get(change.table(), change.name());
        byte[] value = change.value();
        if (value != null) {
            transaction.put(key(change.table(), change.name()), value);
            commit.spend(value.length);
        } else if (before != null) {
            transaction.delete(key(change.table(), change.name()));
        }
        sizes.merge(change.table(), (value == null ? 0L : 1L) - (before == null ? 0 : 1), Long::sum);
        if (change.table().isMirrored()) {
            unannounced.add(change);
        }
        return before;
    }

    /** Counts the changes so far as one revision, and tells every node of it. */
    void finishRevision() {
        var out = new Writer().i64(++revision);
        out.list(sizes.entrySet(), size -> out.u8(size.getKey().code()).i64(size.getValue()));
        transaction.put(HEADER_KEY, out.toBytes());
        commit.requireSync();
        commit.emit(new Effect.RegistryChanged(revision, unannounced, false));
        unannounced = new ArrayList<>();
    }

    private static byte[] key(Table table, String name) {
        return KeySpace.REGISTRY
                .key()
                .u8(table.code())
                .bytes(name.getBytes(UTF_8))
                .toBytes();
    }
}
