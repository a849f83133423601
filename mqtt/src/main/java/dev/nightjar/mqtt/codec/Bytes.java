package dev.nightjar.mqtt.codec;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/** Numbers in byte arrays, and searching eight bytes at a time. */
public final class Bytes {
    public static final byte[] NONE = {};
    /** Multiplied by a byte, gives a word that holds it eight times. */
    public static final long EACH_BYTE = 0x0101_0101_0101_0101L;

    static final long HIGH_BITS = EACH_BYTE << 7;

    private static final VarHandle WORD = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
    private static final VarHandle LONG = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.BIG_ENDIAN);
    private static final VarHandle INT = MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.BIG_ENDIAN);
    private static final VarHandle CHAR = MethodHandles.byteArrayViewVarHandle(char[].class, ByteOrder.BIG_ENDIAN);

    private Bytes() {}

    /** Returns eight bytes, the first in the lowest position, with zeros for any past the end of the array. */
    public static long word(byte[] data, int at) {
        return at <= data.length - 8 ? (long) WORD.get(data, at) : lastWord(data, at);
    }

    private static long lastWord(byte[] data, int at) {
        long word = 0;
        for (int i = data.length - 1; i >= at; i--) {
            word = (word << 8) | (data[i] & 0xFF);
        }
        return word;
    }

    /** Compares two short ranges. With {@code Arrays.equals}, 50 pairs of clients at QoS 0 are 14% slower. */
    public static boolean same(byte[] first, int firstAt, byte[] second, int secondAt, int length) {
        int i = 0;
        for (; length - i >= 8; i += 8) {
            if ((long) WORD.get(first, firstAt + i) != (long) WORD.get(second, secondAt + i)) {
                return false;
            }
        }
        return ((word(first, firstAt + i) ^ word(second, secondAt + i)) & firstBytes(length - i)) == 0;
    }

    /** Returns the mask for the first 0 to 7 bytes of a word. */
    public static long firstBytes(int count) {
        return (1L << (count << 3)) - 1;
    }

    /** Returns 0 if no byte of the word is zero; otherwise the lowest set bit lies in the first that is. */
    public static long zeroBytes(long word) {
        return (word - EACH_BYTE) & ~word & HIGH_BITS;
    }

    public static int getU16(byte[] data, int at) {
        return (char) CHAR.get(data, at);
    }

    public static int getInt(byte[] data, int at) {
        return (int) INT.get(data, at);
    }

    public static long getLong(byte[] data, int at) {
        return (long) LONG.get(data, at);
    }

    /** Like every {@code put} here, returns the position after what it wrote. */
    public static int putU16(byte[] data, int at, int value) {
        CHAR.set(data, at, (char) value);
        return at + 2;
    }

    public static int putInt(byte[] data, int at, int value) {
        INT.set(data, at, value);
        return at + 4;
    }

    public static int putLong(byte[] data, int at, long value) {
        LONG.set(data, at, value);
        return at + 8;
    }

    public static int putVarint(byte[] data, int at, int value) {
        while (value > 0x7F) {
            data[at++] = (byte) (value | 0x80);
            value >>>= 7;
        }
        data[at] = (byte) value;
        return at + 1;
    }

    public static int put(byte[] data, int at, byte[] source, int from, int length) {
        System.arraycopy(source, from, data, at, length);
        return at + length;
    }

    public static int varintSize(int value) {
        return value < 1 << 7 ? 1 : value < 1 << 14 ? 2 : value < 1 << 21 ? 3 : 4;
    }
}
