package dev.nightjar.storage.journal;
import java.io.File;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/** Writes a stream of bytes to a file in whole pages, and checksums it on the way. */
final class PageWriter {
    private static final int BUFFER_BYTES = 1 << 20;

    private final ByteBuffer buffer =
            ByteBuffer.allocateDirect(BUFFER_BYTES + Volume.PAGE_BYTES).alignedSlice(Volume.PAGE_BYTES).slice(0, BUFFER_BYTES);
    private final ByteBuffer view = buffer.duplicate();
    private final byte[] zeros = new byte[Volume.PAGE_BYTES];
    private final CRC32C checksum = new CRC32C();
    private Volume.@Nullable File file;
    /** Where in the file the buffer begins. */
    private long bufferAt;
    /** How much of the buffer the checksum covers. */
    private int summedBytes;

    static long roundUp(long bytes) {
        return (bytes + Volume.PAGE_BYTES - 1) & -Volume.PAGE_BYTES;
    }

    /** Goes on at the start of a page. */
    void moveTo(Volume.File target, long position) {
        file = target;
        bufferAt = position;
        buffer.clear();
        summedBytes = 0;
    }

    long position() {
        return bufferAt + buffer.position();
    }

    /** Adds the start of an array. */
    void put(byte[] source, int length) throws IOException {
        for (int at = 0; at < length; ) {
            int piece = Math.min(length - at, buffer.remaining());
            buffer.put(source, at, piece);
            at += piece;
            if (!buffer.hasRemaining()) {
                flush();
            }
        }
    }

    void putZerosUpTo(long position) throws IOException {
        while (position() < position) {
            put(zeros, (int) Math.min(zeros.length, position - position()));
        }
    }

    void resetChecksum() {
        checksum.reset();
        summedBytes = buffer.position();
    }

    /** Returns the checksum of what was put since the last reset. */
    int checksum() {
        checksum.update(view.clear().position(summedBytes).limit(buffer.position()));
        summedBytes = buffer.position();
        return (int) checksum.getValue();
    }

    /** Writes what was put. A last page that is not full is filled with zeros, and written again when more is put. */
    void flush() throws IOException {
        checksum();
        int end = buffer.position();
        int paddedEnd = (int) roundUp(end);
        buffer.put(end, zeros, 0, paddedEnd - end);
        requireNonNull(file).write(view.clear().limit(paddedEnd), bufferAt);
        int fullBytes = end & -Volume.PAGE_BYTES;
        buffer.put(0, buffer, fullBytes, end - fullBytes).position(end - fullBytes);
        bufferAt += fullBytes;
        summedBytes = buffer.position();
    }
}
