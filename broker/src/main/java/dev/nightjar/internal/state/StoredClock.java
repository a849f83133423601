package dev.nightjar.internal.state;

import dev.nightjar.internal.store.KeySpace;
import dev.nightjar.internal.store.Store;
import dev.nightjar.internal.store.Transaction;
import dev.nightjar.internal.time.BrokerTime;
import dev.nightjar.mqtt.codec.Bytes;
import dev.nightjar.mqtt.codec.Writer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Carries the broker's time over a restart, when only the time of day can tell how long it was down. */
public final class StoredClock {
    private static final Logger LOG = LoggerFactory.getLogger(StoredClock.class);
    private static final byte[] KEY = KeySpace.CLOCK.key().toBytes();
    private static final long SAVE_EVERY_MILLIS = 1000;

    private final Transaction transaction;
    private long storedSkewMillis;
    /** Differs from the stored skew if the time of day was behind at this start. It may be right again at the next. */
    private long seenSkewMillis;

    private long savedAtMillis;

    StoredClock(Transaction transaction, BrokerTime start) {
        this.transaction = transaction;
        reset(start);
    }

    void reset(BrokerTime start) {
        savedAtMillis = 0;
        byte[] stored = transaction.get(KEY);
        storedSkewMillis = stored == null ? start.skewMillis() : Bytes.getLong(stored, Long.BYTES);
        seenSkewMillis = start.skewMillis();
    }

    /** Returns the broker's time at a start. It never runs back, even on a machine that has forgotten the date. */
    public static long resume(Store store, long wallMillis) {
        byte[] stored = store.get(KEY);
        return stored == null
                ? wallMillis
                : Math.max(Bytes.getLong(stored, 0), wallMillis - Bytes.getLong(stored, Long.BYTES));
    }

    /** Stores the time along with other writes. Returns true if the time of day jumped, which must be synced. */
    boolean save(BrokerTime now) {
        boolean jumped = now.hasJumpedFrom(seenSkewMillis);
        if (jumped) {
            LOG.info(
                    "The time of day has jumped by {} s, which moves no deadline",
                    (now.skewMillis() - seenSkewMillis) / 1000);
            seenSkewMillis = now.skewMillis();
            storedSkewMillis = seenSkewMillis;
        }
        if (jumped || (transaction.hasChanges() && now.millis() - savedAtMillis >= SAVE_EVERY_MILLIS)) {
            savedAtMillis = now.millis();
            transaction.put(
                    KEY, new Writer().i64(now.millis()).i64(storedSkewMillis).toBytes());
        }
        return jumped;
    }
}
