package dev.nightjar.mqtt.codec;

import java.util.Arrays;

/** A set of packet identifiers. */
public final class PacketIds {
    /** How many identifiers there are: 1 to 65,535. */
    public static final int COUNT = 0xFFFF;

    private static final long[] EMPTY = {};

    private long[] words = EMPTY;
    private int size;

    /** Returns the id for a number from 0 up. The ids wrap around after 65,535. */
    public static int forNumber(long number) {
        return (int) (number % COUNT) + 1;
    }

    public boolean contains(int id) {
        return id >> 6 < words.length && (words[id >> 6] >> id & 1) != 0;
    }

    public void add(int id) {
        if (id >> 6 >= words.length) {
            words = Arrays.copyOf(words, Integer.highestOneBit(id >> 6 | 1) * 2);
        }
        size += contains(id) ? 0 : 1;
        words[id >> 6] |= 1L << id;
    }

    /** Removes an identifier and tells whether it was there. */
    public boolean remove(int id) {
        if (!contains(id)) {
            return false;
        }
        words[id >> 6] &= ~(1L << id);
        size--;
        return true;
    }

    public void removeAll(PacketIds others) {
        for (int i = 0; i < Math.min(words.length, others.words.length); i++) {
            size -= Long.bitCount(words[i] & others.words[i]);
            words[i] &= ~others.words[i];
        }
    }

    public int size() {
        return size;
    }

    /** Returns the identifiers in ascending order, two bytes each. */
    public byte[] toBytes() {
        byte[] bytes = new byte[2 * size];
        for (int i = 0, at = 0; at < bytes.length; i++) {
            for (long word = words[i]; word != 0; word &= word - 1) {
                at = Bytes.putU16(bytes, at, i << 6 | Long.numberOfTrailingZeros(word));
            }
        }
        return bytes;
    }

    public static PacketIds of(byte[] bytes) {
        var ids = new PacketIds();
        for (int at = 0; at < bytes.length; at += 2) {
            ids.add(Bytes.getU16(bytes, at));
        }
        return ids;
    }
}
