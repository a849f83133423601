package dev.nightjar.server.util;

import java.util.Collection;
import java.util.Comparator;
import java.util.Optional;
import java.util.stream.IntStream;

/** Finds the name that a mistyped one was probably meant to be. */
public final class Spelling {
    private Spelling() {}

    public static Optional<String> nearest(String typed, Collection<String> names) {
        return names.stream()
                .min(Comparator.comparingInt(name -> distance(typed, name)))
                .filter(name -> distance(typed, name) <= Math.max(2, typed.length() / 2));
    }

    /** Returns "; did you mean ...?" with the nearest name, or an empty string if none is near. */
    public static String suggest(String typed, Collection<String> names) {
        return nearest(typed, names).map(name -> "; did you mean " + name + "?").orElse("");
    }

    /** Returns the Levenshtein distance. */
    private static int distance(String from, String to) {
        int[] row = IntStream.rangeClosed(0, to.length()).toArray();
        for (int i = 1; i <= from.length(); i++) {
            int[] above = row.clone();
            row[0] = i;
            for (int j = 1; j <= to.length(); j++) {
                int replace = above[j - 1] + (from.charAt(i - 1) == to.charAt(j - 1) ? 0 : 1);
                row[j] = Math.min(replace, 1 + Math.min(above[j], row[j - 1]));
            }
        }
        return row[to.length()];
    }
}
