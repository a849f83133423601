package dev.nightjar.internal.state;

import static java.util.Objects.requireNonNull;

import dev.nightjar.internal.store.KeySpace;
import dev.nightjar.internal.store.Store;
import dev.nightjar.internal.store.Transaction;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Ranges of keys known to have no retained message. Most filters match none, and this spares a storm of them a cursor each.
 * Finding a gap may walk over many deleted keys, so several are kept.
 */
final class RetainedGaps {
    private static final int MOST = 64;
    /** Looks to leave out after one that found a message, since the search that follows has to look again. */
    private static final int RESTS = 15;

    private final Transaction transaction;
    /** Each gap's end, by its first key. */
    private final TreeMap<byte[], byte[]> ends = new TreeMap<>(Store.KEY_ORDER);

    private int restsLeft;

    RetainedGaps(Transaction transaction) {
        this.transaction = transaction;
    }

    /** Tells whether a range is certainly empty. Unless that is known, it may look, and remember the gap that it finds. */
    boolean cover(byte[] first, byte[] end) {
        Map.Entry<byte[], byte[]> gap = around(first);
        if (gap != null) {
            return Store.KEY_ORDER.compare(end, gap.getValue()) <= 0;
        }
        if (restsLeft > 0) {
            restsLeft--;
            return false;
        }
        boolean empty = Store.KEY_ORDER.compare(end, explore(first)) <= 0;
        restsLeft = empty ? 0 : RESTS;
        return empty;
    }

    private byte[] explore(byte[] first) {
        byte[] nextGap = ends.higherKey(first);
        try (Store.Cursor cursor = transaction.scan(first, nextGap != null ? nextGap : KeySpace.RETAINED.end())) {
            byte[] taken = cursor.key();
            byte[] end = taken != null
                    ? taken
                    : nextGap != null ? requireNonNull(ends.remove(nextGap)) : KeySpace.RETAINED.end();
            remember(first, end);
            return end;
        }
    }

    void filled(byte[] key) {
        Map.Entry<byte[], byte[]> gap = around(key);
        if (gap != null) {
            ends.remove(gap.getKey());
            remember(gap.getKey(), key);
            remember(LevelKeys.extend(key, key.length, 0), gap.getValue());
        }
    }

    private void remember(byte[] first, byte[] end) {
        if (ends.size() == MOST) {
            ends.clear();
        } else if (Store.KEY_ORDER.compare(first, end) < 0) {
            ends.put(first, end);
        }
    }

    private Map.@Nullable Entry<byte[], byte[]> around(byte[] key) {
        Map.Entry<byte[], byte[]> gap = ends.floorEntry(key);
        return gap != null && Store.KEY_ORDER.compare(key, gap.getValue()) < 0 ? gap : null;
    }
}
