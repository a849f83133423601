package dev.nightjar.util;

import java.util.Map;

/** Counts in a map that holds only the keys whose count is not zero. */
public final class Counts {
    private Counts() {}

    public static <K> void add(Map<K, Integer> counts, K key, int change) {
        counts.merge(key, change, (count, added) -> count + added == 0 ? null : count + added);
    }
}
