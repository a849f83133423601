package dev.nightjar.internal.state;

import dev.nightjar.internal.store.KeySpace;
import dev.nightjar.internal.store.Store;
import dev.nightjar.internal.store.Transaction;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Counts the retained messages. Reading the old value before each write keeps the count exact, but is slow in a large
 * store. There a write only marks the count as inexact, unless expiry needs the old value anyway, and a scan recounts. The
 * count is only reported, so replicas may differ in it.
 */
public final class RetainedCounter {
    private static final int FEW = 10_000;

    /**
     * The number of retained messages.
     *
     * @param scanned whether there has been a scan since the start; before that, the value means nothing
     */
    public record Count(long value, boolean exact, boolean scanned) {}

    private long count;
    private boolean exact;
    private boolean scanned;

    /** During a scan, the first key that it has not counted yet. */
    private byte @Nullable [] scanAt;

    private long scanCount;
    private boolean scanIsExact;

    Count count() {
        return new Count(count, exact, scanned);
    }

    /** Tells whether a write should find out if it adds a topic. */
    boolean wantsReads() {
        return scanAt != null ? scanCount < FEW : exact && count < FEW;
    }

    void changed(byte[] key, int difference) {
        count += difference;
        scanCount += isBehindScan(key) ? difference : 0;
    }

    void wroteUnread(byte[] key) {
        exact = false;
        scanIsExact &= !isBehindScan(key);
    }

    private boolean isBehindScan(byte[] key) {
        return scanAt != null && Store.KEY_ORDER.compare(key, scanAt) < 0;
    }

    /** Begins or continues a scan for as long as there is time, and tells whether it is complete. */
    boolean scan(Transaction transaction, BooleanSupplier hasTime) {
        if (scanAt == null) {
            scanAt = LevelKeys.of("");
            scanCount = 0;
            scanIsExact = true;
        }
        try (Store.Cursor cursor = transaction.scan(scanAt, KeySpace.RETAINED.end())) {
            for (boolean more = true; more && cursor.key() != null; more = hasTime.getAsBoolean()) {
                scanCount++;
                cursor.next();
            }
            scanAt = cursor.key();
        }
        if (scanAt == null) {
            count = scanCount;
            exact = scanIsExact;
            scanned = true;
        }
        return scanAt == null;
    }
}
