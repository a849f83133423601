package dev.nightjar.store;

import dev.nightjar.wire.Reader;
import java.util.Arrays;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** The changes of one batch. Reads see them at once; the store gets them together. */
public final class Transaction {
    private static final long LARGE_BYTES = 8 << 20;

    private final Store store;
    private final TreeMap<byte[], byte @Nullable []> changes = new TreeMap<>(Store.KEY_ORDER);

    private long addedBytes;
    private long freedBytes;

    public Transaction(Store store) {
        this.store = store;
    }

    public Room room() {
        return store.room();
    }

    public byte @Nullable [] get(byte[] key) {
        byte[] changed = changes.get(key);
        return changed != null || changes.containsKey(key) ? changed : store.get(key);
    }

    public void put(byte[] key, byte[] value) {
        byte[] replaced = changes.put(key, value);
        addedBytes += replaced == null ? key.length + value.length : value.length - replaced.length;
    }

    /** Returns roughly how much the changes will make the store grow. */
    public long addedBytes() {
        return addedBytes;
    }

    public void delete(byte[] key) {
        changes.put(key, null);
        freedBytes += key.length;
    }

    /** Tells whether work that can wait should, because this batch has already moved many bytes. */
    public boolean isLarge() {
        return addedBytes + freedBytes >= LARGE_BYTES;
    }

    /** Notes the size of values that are deleted. */
    public void freed(long bytes) {
        freedBytes += bytes;
    }

    /** Writes the changes to the store, and tells whether there were any. */
    public boolean commit() {
        if (changes.isEmpty()) {
            return false;
        }
        store.write(changes, freedBytes);
        addedBytes = 0;
        freedBytes = 0;
        changes.clear();
        return true;
    }

    /** Passes every entry of a key space to the visitor, in order. */
    public void forEach(KeySpace space, BiConsumer<Reader, byte[]> visitor) {
        try (Store.Cursor cursor = scan(space.key().toBytes(), space.end())) {
            for (byte[] key; (key = cursor.key()) != null; cursor.next()) {
                visitor.accept(new Reader().over(key, 1, key.length), cursor.value());
            }
        }
    }

    /** Like {@link Store#scan}. Entries at or before the cursor may be changed while it is open. */
    public Store.Cursor scan(byte[] from, byte[] to) {
        return new MergedCursor(store.scan(from, to), from, to);
    }

    /** Walks the store and the changes side by side. Where both have a key, the change wins. */
    private final class MergedCursor implements Store.Cursor {
        private final Store.Cursor stored;
        private final byte[] to;
        private Map.@Nullable Entry<byte[], byte @Nullable []> change;
        private byte @Nullable [] key;
        private byte @Nullable [] changedValue;

        MergedCursor(Store.Cursor stored, byte[] from, byte[] to) {
            this.stored = stored;
            this.to = to;
            change = changes.ceilingEntry(from);
            settle();
        }

        private void settle() {
            while (true) {
                key = stored.key();
                changedValue = null;
                if (change == null
                        || Store.KEY_ORDER.compare(change.getKey(), key == null ? to : key) >= (key == null ? 0 : 1)) {
                    return;
                }
                key = change.getKey();
                changedValue = change.getValue();
                if (changedValue != null) {
                    return;
                }
                passKey();
            }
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
            settle();
        }

        @Override
        public void seek(byte[] target) {
            stored.seek(target);
            change = changes.ceilingEntry(target);
            settle();
        }

        @Override
        public void close() {
            stored.close();
        }
    }
}
