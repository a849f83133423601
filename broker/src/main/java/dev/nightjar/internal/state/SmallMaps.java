package dev.nightjar.internal.state;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.TreeMap;

/** Insertion-ordered maps that mostly have one entry. Such a map takes a tenth of the memory of a {@link LinkedHashMap}. */
final class SmallMaps {
    private SmallMaps() {}

    static <V> Map<String, V> with(Map<String, V> map, String key, V value) {
        if (map.isEmpty() || (map.size() == 1 && map.containsKey(key))) {
            return Map.of(key, value);
        }
        Map<String, V> growable = map.size() == 1 ? new LinkedHashMap<>(map) : map;
        growable.put(key, value);
        return growable;
    }

    static <V> Map<String, V> sorted(Map<String, V> map) {
        return map.size() <= 1 ? map : new LinkedHashMap<>(new TreeMap<>(map));
    }

    /** The map must have the key. */
    static <V> Map<String, V> without(Map<String, V> map, String key) {
        if (map.size() == 1) {
            return Map.of();
        }
        map.remove(key);
        return map;
    }
}
