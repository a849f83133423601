package dev.nightjar.internal.store;

import java.util.Arrays;
import java.util.Map;
import java.util.NavigableMap;
import org.jspecify.annotations.Nullable;

/** Iterates over a store and the changes on top of it. Where both have a key, the change wins. */
public final class MergedCursor implements Store.Cursor {
    private final NavigableMap<byte[], Change> changes;
    private final Store.Cursor stored;
    private final byte[] to;
    private final Runnable onClose;
    private Map.@Nullable Entry<byte[], Change> change;
    private byte @Nullable [] key;
    private byte @Nullable [] changedValue;

    private MergedCursor(
            NavigableMap<byte[], Change> changes, Store.Cursor stored, byte[] from, byte[] to, Runnable onClose) {
        this.onClose = onClose;
        this.changes = changes;
        this.stored = stored;
        this.to = to;
        change = changes.ceilingEntry(from);
        skipDeleted();
    }

    /** Lays changes over a cursor on the same keys. Keys at or before the cursor may be changed while it is open. */
    public static Store.Cursor open(Changes changes, Store.Cursor stored, byte[] from, byte[] to, Runnable onClose) {
        try {
            return new MergedCursor(changes.inOrder(), stored, from, to, onClose);
        } catch (RuntimeException | Error e) {
            stored.close();
            throw e;
        }
    }

    private void skipDeleted() {
        while (true) {
            key = stored.key();
            changedValue = null;
            if (change == null || !comesFirst(change.getKey())) {
                return;
            }
            key = change.getKey();
            changedValue = change.getValue().value;
            if (changedValue != null) {
                return;
            }
            passKey();
        }
    }

    private boolean comesFirst(byte[] changedKey) {
        return key == null
                ? Store.KEY_ORDER.compare(changedKey, to) < 0
                : Store.KEY_ORDER.compare(changedKey, key) <= 0;
    }

    private void passKey() {
        if (Arrays.equals(key, stored.key())) {
            stored.next();
        }
        if (change != null && Arrays.equals(key, change.getKey())) {
            change = changes.higherEntry(key);
        }
    }

    @Override
    public byte @Nullable [] key() {
        return key;
    }

    @Override
    public byte[] value() {
        return changedValue != null ? changedValue : stored.value();
    }

    @Override
    public void next() {
        passKey();
        skipDeleted();
    }

    @Override
    public void seek(byte[] target) {
        stored.seek(target);
        change = changes.ceilingEntry(target);
        skipDeleted();
    }

    @Override
    public void close() {
        try {
            stored.close();
        } finally {
            onClose.run();
        }
    }
}
