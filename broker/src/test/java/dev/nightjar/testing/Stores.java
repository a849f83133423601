package dev.nightjar.testing;

import dev.nightjar.internal.store.Changes;
import dev.nightjar.internal.store.Store;
import java.util.HexFormat;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.BiFunction;

/** Looks into stores. */
public final class Stores {
    private Stores() {}

    /** Returns every key and value in hexadecimal. */
    public static SortedMap<String, String> contents(Store store) {
        return contents(store::scan);
    }

    public static SortedMap<String, String> contents(BiFunction<byte[], byte[], Store.Cursor> scans) {
        var contents = new TreeMap<String, String>();
        try (Store.Cursor cursor = scans.apply(new byte[] {0}, new byte[] {-1})) {
            for (; cursor.key() != null; cursor.next()) {
                contents.put(
                        HexFormat.of().formatHex(cursor.key()), HexFormat.of().formatHex(cursor.value()));
            }
        }
        return contents;
    }

    /** Returns the changes that set these values. Null deletes. */
    public static Changes changes(Map<byte[], byte[]> values) {
        var changes = new Changes();
        values.forEach((key, value) -> changes.put(key, value, false));
        return changes;
    }
}
