package dev.nightjar.storage.internal.journal;

import java.util.OptionalInt;

/**
 * One use of a journal file, which is reused once a checkpoint has freed it.
 *
 * @param salt a random number for this use alone. Every record has it, and no client can know it, so neither an earlier
 *     use's records nor a payload can pass for a record.
 * @param firstSequence the number of its first record
 */
record Segment(int file, long bytes, long salt, long firstSequence) {
    private static final String PREFIX = "segment-";

    String name() {
        return name(file);
    }

    static String name(int file) {
        return PREFIX + file;
    }

    static OptionalInt fileNamed(String name) {
        return name.matches(PREFIX + "\\d{1,9}")
                ? OptionalInt.of(Integer.parseInt(name.substring(PREFIX.length())))
                : OptionalInt.empty();
    }
}
