package dev.nightjar.testing;

import dev.nightjar.store.Store;
import java.util.HexFormat;
import java.util.SortedMap;
import java.util.TreeMap;

/** Looks into stores. */
public final class Stores {
    private Stores() {}

    /** Returns every key and value in hexadecimal. */
    public static SortedMap<String, String> contents(Store store) {
        var contents = new TreeMap<String, String>();
        try (Store.Cursor cursor = store.scan(new byte[] {0}, new byte[] {-1})) {
            for (; cursor.key() != null; cursor.next()) {
                contents.put(
                        HexFormat.of().formatHex(cursor.key()), HexFormat.of().formatHex(cursor.value()));
            }
        }
        return contents;
    }
}
