package dev.nightjar.storage.internal;

import dev.nightjar.internal.store.Change;
import dev.nightjar.internal.store.Changes;
import dev.nightjar.internal.store.MergedCursor;
import dev.nightjar.internal.store.Store;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The changes that the tables do not have yet. Reads see them. A value that is deleted or replaced in time never reaches the
 * tables. One thread reads and writes while another writes back.
 */
final class WriteBackCache {
    private static final int EVICTED_AT_ONCE = 4096;

    /** A change as it was when it was picked for writing back. */
    record Dirty(Change change, long sequence, Tables.Row row) {}

    /** Open cursors hold this too, since they would miss a key that moved to the tables meanwhile. */
    private final ReentrantLock lock = new ReentrantLock();

    private final Tables tables;
    private Changes changes = new Changes();
    private volatile long heapBytes;

    WriteBackCache(Tables tables) {
        this.tables = tables;
    }

    byte @Nullable [] get(byte[] key) {
        lock.lock();
        try {
            Change change = changes.find(key);
            return change != null ? change.value() : tables.get(key);
        } finally {
            lock.unlock();
        }
    }

    Store.Cursor scan(byte[] from, byte[] to) {
        lock.lock();
        try {
            return MergedCursor.open(changes, tables.scan(CheckpointMark.skip(from), to), from, to, lock::unlock);
        } catch (RuntimeException | Error e) {
            lock.unlock();
            throw e;
        }
    }

    /** Takes over a write's changes, and returns the size of the values that it deleted before they reached the tables. */
    long add(Changes write, long sequence) {
        return locked(() -> changes.merge(write, sequence));
    }

    /** Picks the keys that were last changed by a write up to the given one. */
    List<Dirty> pick(long sequence) {
        return locked(() -> {
            var picked = new ArrayList<Dirty>();
            for (Change change : changes) {
                if (change.sequence() <= sequence) {
                    change.markWritten();
                    picked.add(new Dirty(change, change.sequence(), new Tables.Row(change.key(), change.value())));
                }
            }
            return picked;
        });
    }

    /** Writes picked changes to the tables, and forgets those that have not changed again meanwhile. */
    void writeBack(List<Dirty> picked) {
        picked.sort(Comparator.comparing(Dirty::change));
        for (int from = 0; from < picked.size(); from += EVICTED_AT_ONCE) {
            List<Dirty> slice = picked.subList(from, Math.min(picked.size(), from + EVICTED_AT_ONCE));
            tables.write(slice.stream().map(Dirty::row).toList());
            locked(() -> {
                slice.stream()
                        .filter(dirty -> dirty.change.sequence() == dirty.sequence && !dirty.change.isRemoved())
                        .forEach(dirty -> changes.remove(dirty.change));
                return changes;
            });
            // Their values would otherwise stay on the heap beside those that take their place.
            Collections.fill(slice, null);
        }
    }

    void clear() {
        locked(() -> changes = new Changes());
    }

    /** Any thread may call this. */
    long heapBytes() {
        return heapBytes;
    }

    private <T> T locked(Supplier<T> operation) {
        lock.lock();
        try {
            return operation.get();
        } finally {
            heapBytes = changes.heapBytes();
            lock.unlock();
        }
    }
}
