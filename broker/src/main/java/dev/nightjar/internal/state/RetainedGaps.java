package dev.nightjar.internal.state;

import static java.util.Objects.requireNonNull;

import dev.nightjar.internal.store.KeySpace;
import dev.nightjar.internal.store.Store;
import dev.nightjar.internal.store.Transaction;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Key ranges known to hold no retained message. Most filters match none, and this saves opening a cursor for each new
 * subscription. Finding a gap may scan many deleted keys, so several are cached.
 */
final class RetainedGaps {
    private static final int CAPACITY = 64;
    /** After a probe finds a message, this many probes are skipped, since the search that follows repeats its work. */
    private static final int SKIPS_AFTER_HIT = 15;

    private final Transaction transaction;
    /** Each gap's end, by its first key. */
    private final TreeMap<byte[], byte[]> ends = new TreeMap<>(Store.KEY_ORDER);

    private int skipsLeft;

    RetainedGaps(Transaction transaction) {
        this.transaction = transaction;
    }

    /** Tells whether a key range is certainly empty. If that is unknown, it may probe the store and cache the gap. */
    boolean cover(byte[] first, byte[] end) {
        Map.Entry<byte[], byte[]> gap = around(first);
        if (gap != null) {
            return Store.KEY_ORDER.compare(end, gap.getValue()) <= 0;
        }
        if (skipsLeft > 0) {
            skipsLeft--;
            return false;
        }
        boolean empty = Store.KEY_ORDER.compare(end, explore(first)) <= 0;
        skipsLeft = empty ? 0 : SKIPS_AFTER_HIT;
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

    void clear() {
        ends.clear();
        skipsLeft = 0;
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
        if (ends.size() == CAPACITY) {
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
