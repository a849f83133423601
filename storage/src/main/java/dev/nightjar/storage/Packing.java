package dev.nightjar.storage;

import dev.nightjar.store.KeySpace;
import dev.nightjar.wire.Bytes;
import java.util.Arrays;
import net.jpountz.lz4.LZ4Compressor;
import net.jpountz.lz4.LZ4Factory;

/**
 * Compresses the bodies of queued messages. RocksDB compresses only its tables, which most bodies never reach, while every one is
 * checksummed, written and synced in its log.
 */
final class Packing {
    /** Begins a compressed body, before its original size. No record begins with it. */
    private static final byte PACKED = -1;

    private static final int HEAD_BYTES = 1 + Integer.BYTES;
    private static final int SMALLEST_BYTES = 4 << 10;
    /** A larger body is left alone, since packing takes its size again in heap. */
    private static final int LARGEST_BYTES = 1 << 20;
    /** Bodies to leave alone after one that did not halve, so that images and ciphertext cost next to nothing. */
    private static final int RESTS = 31;

    private byte[] scratch = Bytes.NONE;
    private int restsLeft;

    /** Loads the native library only when a body needs it. */
    private static final class Lz4 {
        static final LZ4Factory FACTORY = LZ4Factory.fastestInstance();
    }

    /** Returns what to store for a value. */
    byte[] pack(byte[] key, byte[] value) {
        if (!KeySpace.BODY.holds(key) || value.length < SMALLEST_BYTES || value.length > LARGEST_BYTES) {
            return value;
        }
        if (restsLeft > 0) {
            restsLeft--;
            return value;
        }
        byte[] packed = compress(value);
        restsLeft = packed.length > value.length / 2 ? RESTS : 0;
        return packed.length < value.length ? packed : value;
    }

    private byte[] compress(byte[] value) {
        LZ4Compressor lz4 = Lz4.FACTORY.fastCompressor();
        int mostBytes = HEAD_BYTES + lz4.maxCompressedLength(value.length);
        scratch = scratch.length < mostBytes ? new byte[mostBytes] : scratch;
        scratch[0] = PACKED;
        Bytes.putInt(scratch, 1, value.length);
        return Arrays.copyOf(scratch, HEAD_BYTES + lz4.compress(value, 0, value.length, scratch, HEAD_BYTES));
    }

    /** Returns the value for what is stored. */
    static byte[] unpack(byte[] key, byte[] stored) {
        return KeySpace.BODY.holds(key) && stored[0] == PACKED
                ? Lz4.FACTORY
                        .safeDecompressor()
                        .decompress(stored, HEAD_BYTES, stored.length - HEAD_BYTES, Bytes.getInt(stored, 1))
                : stored;
    }
}
