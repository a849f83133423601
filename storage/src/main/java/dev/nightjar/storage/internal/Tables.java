package dev.nightjar.storage.internal;

import dev.nightjar.internal.store.Store;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The sorted files beneath the cache. They have no log, so a crash may undo any write since the last flush. */
interface Tables {
    /** A key with its value, or with null to delete it. */
    record Row(byte[] key, byte @Nullable [] value) {}

    byte @Nullable [] get(byte[] key);

    Store.Cursor scan(byte[] from, byte[] to);

    void write(List<Row> rows);

    /** Returns when everything written so far would survive a loss of power. */
    void flush();
}
