package dev.nightjar.internal.store;

import dev.nightjar.mqtt.codec.Reader;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** The changes of one commit. Reads see them at once; the store gets them atomically. */
public final class Transaction {
    private static final long LARGE_BYTES = 8 << 20;

    private final Store store;
    private final CommitBudget budget;
    private Changes changes = new Changes();

    private long addedBytes;
    private long freedBytes;

    public Transaction(Store store, CommitBudget budget) {
        this.store = store;
        this.budget = budget;
    }

    /** Returns the budget that is charged for every key written. Values are charged by whoever makes or copies them. */
    public CommitBudget budget() {
        return budget;
    }

    public StoreUsage usage() {
        return store.usage();
    }

    public byte @Nullable [] get(byte[] key) {
        Change change = changes.find(key);
        return change != null ? change.value : store.get(key);
    }

    public void put(byte[] key, byte[] value) {
        put(key, value, false);
    }

    /** Puts a key that has no value. If it is soon deleted, a store can then forget it without writing a deletion. */
    public void insert(byte[] key, byte[] value) {
        put(key, value, true);
    }

    private void put(byte[] key, byte[] value, boolean isNew) {
        budget.spend(CommitBudget.KEY_BYTES + key.length);
        byte[] replaced = changes.put(key, value, isNew);
        addedBytes += replaced == null ? key.length + value.length : value.length - replaced.length;
    }

    /** Returns roughly how much the changes will make the store grow. */
    public long addedBytes() {
        return addedBytes;
    }

    public void delete(byte[] key) {
        budget.spend(CommitBudget.KEY_BYTES + key.length);
        changes.put(key, null, false);
        freedBytes += key.length;
    }

    /** Tells whether this commit has moved so many bytes that optional work should wait. */
    public boolean isLarge() {
        return addedBytes + freedBytes >= LARGE_BYTES;
    }

    /** Notes the size of values that are deleted. */
    public void freed(long bytes) {
        freedBytes += bytes;
    }

    /** Writes the changes to the store, and tells whether there were any. */
    public boolean commit() {
        Changes written = changes;
        changes = new Changes(written.count());
        boolean any = written.count() > 0;
        if (any) {
            store.write(written, freedBytes);
        }
        addedBytes = 0;
        freedBytes = 0;
        return any;
    }

    public boolean hasChanges() {
        return changes.count() > 0;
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
        return MergedCursor.open(changes, store.scan(from, to), from, to, () -> {});
    }
}
