package dev.nightjar.internal.store;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Puts and deletions on top of a store. Most are looked up by key and soon replaced or deleted, so they are hashed at once
 * but sorted only when a scan needs them.
 */
public final class Changes implements Iterable<Change> {
    private static final int CHANGE_HEAP_BYTES = 160;
    /** Bounds the pause that a scan can cause by sorting. */
    private static final int MAX_UNSORTED = 1 << 16;

    private final Map<Change, Change> byKey;
    private final TreeMap<byte[], Change> sorted = new TreeMap<>(Arrays::compareUnsigned);
    private final List<Change> unsorted = new ArrayList<>();
    private long bytes;

    public Changes() {
        this(8);
    }

    Changes(int expectedCount) {
        byKey = new HashMap<>(2 * expectedCount);
    }

    public @Nullable Change find(byte[] key) {
        return byKey.isEmpty() ? null : byKey.get(new Change(key));
    }

    /**
     * Sets a key's value or, with null, deletes the key. Returns the value that an earlier change had given it.
     *
     * @param isNew whether the key is known to have no value
     */
    public byte @Nullable [] put(byte[] key, byte @Nullable [] value, boolean isNew) {
        var change = new Change(key);
        change.value = value;
        change.isNew = isNew;
        return add(change);
    }

    /**
     * Takes over later changes, which must not be used afterwards. Returns the size of the values that they deleted here,
     * and that the store beneath therefore never gets.
     */
    public long merge(Changes later, long sequence) {
        long deletedBytes = 0;
        for (Change change : later) {
            change.sequence = sequence;
            change.isSorted = false;
            byte[] replaced = add(change);
            deletedBytes += change.value == null && replaced != null ? change.key.length + replaced.length : 0;
        }
        return deletedBytes;
    }

    private byte @Nullable [] add(Change change) {
        Change earlier = byKey.putIfAbsent(change, change);
        bytes += change.bytes();
        if (earlier == null) {
            awaitSorting(change);
            return null;
        }
        byte[] replaced = earlier.value;
        bytes -= earlier.bytes();
        earlier.value = change.value;
        earlier.sequence = change.sequence;
        if (change.value == null && earlier.isNew) {
            remove(earlier);
        }
        return replaced;
    }

    private void awaitSorting(Change change) {
        unsorted.add(change);
        if (unsorted.size() >= Math.min(MAX_UNSORTED, 2 * byKey.size() + 1024)) {
            unsorted.removeIf(each -> each.isRemoved);
            if (unsorted.size() > MAX_UNSORTED / 2) {
                sort();
            }
        }
    }

    private void sort() {
        for (Change change : unsorted) {
            if (!change.isRemoved) {
                change.isSorted = true;
                sorted.put(change.key, change);
            }
        }
        unsorted.clear();
    }

    /** Forgets a change, so that reads see the store beneath again. */
    public void remove(Change change) {
        byKey.remove(change);
        if (change.isSorted) {
            sorted.remove(change.key);
        }
        bytes -= change.bytes();
        change.isRemoved = true;
        change.value = null;
    }

    /** Returns a live view of the changes in key order. Keys that are added later appear only after the next call. */
    NavigableMap<byte[], Change> inOrder() {
        sort();
        return sorted;
    }

    /** Returns the changes in no particular order. */
    @Override
    public Iterator<Change> iterator() {
        return byKey.values().iterator();
    }

    public int count() {
        return byKey.size();
    }

    /** Returns the size of the keys and values. */
    public long bytes() {
        return bytes;
    }

    public long heapBytes() {
        return bytes + (long) CHANGE_HEAP_BYTES * count();
    }
}
