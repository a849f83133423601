package dev.nightjar.util;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.BiConsumer;

/** A map that evicts its eldest entry when it would exceed its capacity. It is not thread-safe. */
public final class BoundedMap<K, V> extends LinkedHashMap<K, V> {
    private final int capacity;
    private final BiConsumer<K, V> onEvicted;

    private BoundedMap(int capacity, boolean accessOrder, BiConsumer<K, V> onEvicted) {
        super(16, 0.75f, accessOrder);
        this.capacity = capacity;
        this.onEvicted = onEvicted;
    }

    /** Returns a map that evicts the entry that was inserted first. */
    public static <K, V> Map<K, V> fifo(int capacity) {
        return fifo(capacity, (key, value) -> {});
    }

    /** Like {@link #fifo(int)}, and reports each eviction. The listener must not change the map. */
    public static <K, V> Map<K, V> fifo(int capacity, BiConsumer<K, V> onEvicted) {
        return new BoundedMap<>(capacity, false, onEvicted);
    }

    /** Returns a map that evicts the entry that was least recently read or written. */
    public static <K, V> Map<K, V> lru(int capacity) {
        return lru(capacity, (key, value) -> {});
    }

    /** Like {@link #lru(int)}, and reports each eviction. The listener must not change the map. */
    public static <K, V> Map<K, V> lru(int capacity, BiConsumer<K, V> onEvicted) {
        return new BoundedMap<>(capacity, true, onEvicted);
    }

    @Override
    protected boolean removeEldestEntry(Map.Entry<K, V> eldest) {
        boolean full = size() > capacity;
        if (full) {
            onEvicted.accept(eldest.getKey(), eldest.getValue());
        }
        return full;
    }
}
