package dev.nightjar.internal.store;

import dev.nightjar.mqtt.codec.Bytes;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** The latest change to one key. */
public final class Change implements Comparable<Change> {
    private static final long GOLDEN_RATIO = 0x9E37_79B9_7F4A_7C15L;

    final byte[] key;
    private final int hash;
    byte @Nullable [] value;
    boolean isNew;
    long sequence;

    // Its state within the Changes that hold it.
    boolean isSorted;
    boolean isRemoved;

    Change(byte[] key) {
        this.key = key;
        long mixed = key.length;
        for (int at = 0; at < key.length; at += Long.BYTES) {
            mixed = (mixed ^ Bytes.word(key, at)) * GOLDEN_RATIO;
            mixed ^= mixed >>> 32;
        }
        hash = (int) ((mixed * GOLDEN_RATIO) >>> 32);
    }

    public byte[] key() {
        return key;
    }

    /** Returns null if the key is deleted. */
    public byte @Nullable [] value() {
        return value;
    }

    /** Tells whether the store beneath is known to lack the key, so that deleting it again leaves nothing to write. */
    public boolean isNew() {
        return isNew;
    }

    /** Tells whether the {@link Changes} that held it have forgotten it. */
    public boolean isRemoved() {
        return isRemoved;
    }

    /** Notes that the store beneath is about to get the key. */
    public void markWritten() {
        isNew = false;
    }

    /** Returns the number of the write that made the change, as given to {@link Changes#merge}. */
    public long sequence() {
        return sequence;
    }

    int bytes() {
        return key.length + (value == null ? 0 : value.length);
    }

    /** Clients choose keys. A hash map falls back on this order if they make hashes collide. */
    @Override
    public int compareTo(Change other) {
        return Arrays.compareUnsigned(key, other.key);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Change change && Arrays.equals(key, change.key);
    }

    @Override
    public int hashCode() {
        return hash;
    }
}
