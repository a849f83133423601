package dev.nightjar.storage.internal.journal;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/** Writes a stream of bytes to a file in whole pages, and checksums it on the way. */
final class PageWriter {
    /** The size of a huge page. If the buffer gets one, the disk takes it in one piece and much faster. */
    private static final int LARGE_BUFFER_BYTES = 2 << 20;

    private static final int FIRST_BUFFER_BYTES = 64 << 10;

    /** Writing less than this, and syncing it, is quick. */
    private static final int SLOW_BYTES = 256 << 10;

    /** The checksum keeps this close behind the copying, so that it finds the bytes in the processor's cache. */
    private static final int CACHED_BYTES = 32 << 10;

    private final IoQueue io;

    // One buffer is filled while the disk takes the other.
    private ByteBuffer buffer = ByteBuffer.allocate(0);
    private ByteBuffer other = buffer;
    private CompletableFuture<Void> otherIsFree = CompletableFuture.completedFuture(null);
    private long unsyncedBytes;

    private final byte[] zeros = new byte[Volume.PAGE_BYTES];
    private final CRC32C checksum = new CRC32C();
    private Volume.@Nullable File file;
    /** Where in the file the buffer begins. */
    private long bufferAt;
    /** How much of the buffer the checksum covers. */
    private int summedBytes;

    PageWriter(Executor background) {
        io = new IoQueue(background);
        allocate(FIRST_BUFFER_BYTES);
    }

    /** Prepares for a write of this size. A broker with little load never allocates the large buffers. */
    void expect(long bytes) {
        if (bytes > buffer.capacity() && buffer.capacity() < LARGE_BUFFER_BYTES) {
            allocate(LARGE_BUFFER_BYTES);
        }
    }

    private void allocate(int bytes) {
        ByteBuffer both = ByteBuffer.allocateDirect(3 * bytes).alignedSlice(bytes);
        buffer = both.slice(0, bytes).put(buffer.flip());
        other = both.slice(bytes, bytes);
    }

    static long roundUp(long bytes) {
        return (bytes + Volume.PAGE_BYTES - 1) & -Volume.PAGE_BYTES;
    }

    /** Continues at a position in a file, which must be the start of a page. */
    void moveTo(Volume.File target, long position) {
        file = target;
        bufferAt = position;
        buffer.clear();
        summedBytes = 0;
    }

    long position() {
        return bufferAt + buffer.position();
    }

    /** Appends the first bytes of an array. */
    void put(byte[] source, int length) throws IOException {
        for (int at = 0; at < length; ) {
            int piece = Math.min(length - at, buffer.remaining());
            buffer.put(source, at, piece);
            at += piece;
            if (buffer.position() - summedBytes >= CACHED_BYTES) {
                checksum();
            }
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
        checksum.update(buffer.slice(summedBytes, buffer.position() - summedBytes));
        summedBytes = buffer.position();
        return (int) checksum.getValue();
    }

    /** Begins to write what was put. A last page that is not full is filled with zeros, and written again when more is put. */
    void flush() throws IOException {
        checksum();
        int end = buffer.position();
        int paddedEnd = (int) roundUp(end);
        buffer.put(end, zeros, 0, paddedEnd - end);
        Volume.File target = requireNonNull(file);
        ByteBuffer pages = buffer.slice(0, paddedEnd);
        long at = bufferAt;
        unsyncedBytes += end;
        CompletableFuture<Void> written = io.add(() -> target.write(pages, at), end < SLOW_BYTES);
        ByteBuffer filled = buffer;
        if (!written.isDone()) {
            IoQueue.await(otherIsFree);
            otherIsFree = written;
            buffer = other;
            other = filled;
        }
        int fullBytes = end & -Volume.PAGE_BYTES;
        buffer.put(0, filled, fullBytes, end - fullBytes).position(end - fullBytes);
        bufferAt += fullBytes;
        summedBytes = buffer.position();
    }

    /** Returns what completes once everything flushed so far is on disk. */
    CompletableFuture<Void> beginSync() throws IOException {
        boolean isQuick = unsyncedBytes < SLOW_BYTES;
        unsyncedBytes = 0;
        return io.add(requireNonNull(file)::sync, isQuick);
    }

    void flushAndSync() throws IOException {
        flush();
        IoQueue.await(beginSync());
    }

    /** Waits until no file is in use, and forgets any failure. */
    void reset() {
        io.reset();
        otherIsFree = CompletableFuture.completedFuture(null);
    }
}
