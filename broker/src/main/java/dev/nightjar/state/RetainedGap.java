package dev.nightjar.state;

import dev.nightjar.store.KeySpace;
import dev.nightjar.store.Store;
import dev.nightjar.store.Transaction;
import dev.nightjar.wire.Bytes;

/** A range of keys known to have no retained message. Most filters match none, and this spares a storm of them a cursor each. */
final class RetainedGap {
    private final Transaction transaction;
    private byte[] from = Bytes.NONE;
    private byte[] to = Bytes.NONE;

    RetainedGap(Transaction transaction) {
        this.transaction = transaction;
    }

    /** Tells whether a range is empty. Unless that is known, it looks, and remembers the gap that it finds. */
    boolean covers(byte[] first, byte[] end) {
        if (!contains(first)) {
            boolean below = Store.KEY_ORDER.compare(first, from) < 0;
            try (Store.Cursor cursor = transaction.scan(first, below ? from : KeySpace.RETAINED.end())) {
                byte[] next = cursor.key();
                to = next != null ? next : below ? to : KeySpace.RETAINED.end();
                from = first;
            }
        }
        return Store.KEY_ORDER.compare(end, to) <= 0;
    }

    void filled(byte[] key) {
        if (contains(key)) {
            to = key;
        }
    }

    private boolean contains(byte[] key) {
        return Store.KEY_ORDER.compare(from, key) <= 0 && Store.KEY_ORDER.compare(key, to) < 0;
    }
}
