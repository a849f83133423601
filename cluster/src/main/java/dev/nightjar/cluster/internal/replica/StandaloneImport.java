package dev.nightjar.cluster.internal.replica;

import dev.nightjar.internal.store.Changes;
import dev.nightjar.internal.store.KeySpace;
import dev.nightjar.internal.store.Store;
import dev.nightjar.mqtt.codec.Reader;
import dev.nightjar.mqtt.codec.Writer;
import java.util.Map;
import java.util.NavigableMap;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * The import of a single node's data into a new cluster.
 *
 * @param id distinguishes this data from any other
 * @param pages reads some of its entries from a key on, or none at the end
 * @param onImported is called once the cluster has the data
 * @param onRefused is called if the cluster has data of its own
 */
public record StandaloneImport(
        long id, Function<byte[], NavigableMap<byte[], byte[]>> pages, Runnable onImported, Runnable onRefused) {
    private static final int DELETED_AT_ONCE = 10_000;

    /** Leaves out the store's own keys, and those that only another cluster's snapshot would have. */
    static byte[] toBytes(Map<byte[], byte[]> page) {
        var out = new Writer();
        page.forEach((key, value) -> {
            if (spaces().anyMatch(space -> space.holds(key))) {
                out.block(key).block(value);
            }
        });
        return out.toBytes();
    }

    static void write(Reader in, Store store) {
        var changes = new Changes();
        while (in.hasMore()) {
            changes.put(in.block(), in.block(), false);
        }
        store.write(changes, 0);
    }

    static void clear(Store store) {
        Stream.concat(spaces(), Stream.of(KeySpace.CONNECTION)).forEach(space -> {
            for (int deleted = DELETED_AT_ONCE; deleted == DELETED_AT_ONCE; ) {
                var changes = new Changes();
                try (Store.Cursor cursor = store.scan(space.key().toBytes(), space.end())) {
                    for (byte[] key; changes.count() < DELETED_AT_ONCE && (key = cursor.key()) != null; cursor.next()) {
                        changes.put(key, null, false);
                    }
                }
                deleted = changes.count();
                store.write(changes, 0);
            }
        });
    }

    private static Stream<KeySpace> spaces() {
        return Stream.of(KeySpace.values())
                .filter(space -> space != KeySpace.NODE_TABLE && space != KeySpace.CONNECTION);
    }
}
