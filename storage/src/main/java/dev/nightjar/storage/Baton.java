package dev.nightjar.storage;

import dev.nightjar.wire.Bytes;
import dev.nightjar.wire.Writer;
import java.util.ArrayList;
import java.util.List;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;
import org.rocksdb.RocksIterator;
import org.rocksdb.WriteBatch;

/**
 * Shows that no stretch of writes has gone missing, as one does when RocksDB's manifest is cut short. Each write deletes
 * the key that the one before it left, and leaves its own; the very first also leaves one for good. After a gap there
 * are too many of these keys, or the first is missing.
 */
final class Baton {
    /** Sorts behind every key of the broker's. */
    private static final byte[] FIRST = {(byte) 0xFF};

    private List<byte[]> held = new ArrayList<>();
    private boolean hasFirst;
    private long carried;

    Baton(RocksDB rocks) throws RocksDBException {
        try (RocksIterator keys = rocks.newIterator()) {
            for (keys.seek(FIRST); keys.isValid(); keys.next()) {
                if (keys.key().length == FIRST.length) {
                    hasFirst = true;
                } else {
                    held.add(keys.key());
                    carried = Bytes.getLong(keys.value(), 0);
                }
            }
            keys.status();
        }
    }

    boolean showsGap() {
        return held.size() != (hasFirst ? 1 : 0);
    }

    /** Returns the number that the latest write carried. */
    long carried() {
        return carried;
    }

    /** Adds this write's part to its batch, with a number to carry over a restart. */
    void pass(WriteBatch batch, long sequence, long number) throws RocksDBException {
        if (!hasFirst) {
            batch.put(FIRST, Bytes.NONE);
            hasFirst = true;
        }
        for (byte[] old : held) {
            batch.singleDelete(old); // Leaves no trace once it meets its key.
        }
        held = List.of(new Writer().bytes(FIRST).i64(sequence).toBytes());
        batch.put(held.get(0), new Writer().i64(number).toBytes());
    }
}
