package dev.nightjar.storage;

import dev.nightjar.store.Room;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.FileStore;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.SplittableRandom;

/**
 * How full the store is, against its limit and against the disk. Some of the disk is left alone so that RocksDB can
 * compact. Since another program may take that too, a ballast file is kept and given up when the disk is full; then
 * deliveries can still be acknowledged, and space comes back.
 */
final class Space {
    private static final long MIB = 1 << 20;
    private static final int RESERVED_BUFFERS = 8;

    private final DataFolder folder;
    private final FileStore disk;
    private final long limitBytes;
    private final long bufferBytes;
    private long usedBytes;
    private long logBytes;
    private long usableBytes;
    private long unmeasuredBytes;

    Space(DataFolder folder, long limitBytes) throws IOException {
        this.folder = folder;
        this.limitBytes = limitBytes == 0 ? Long.MAX_VALUE : limitBytes;
        disk = Files.getFileStore(folder.path);
        measure();
        bufferBytes = Math.max(MIB / 16, Math.min(32 * MIB, Math.min(this.limitBytes, usedBytes + usableBytes) / 32));
    }

    /** Returns the size for RocksDB's write buffer, and so of its logs and tables. */
    long bufferBytes() {
        return bufferBytes;
    }

    synchronized void wrote(long bytes) {
        unmeasuredBytes += bytes;
        // A guess must not refuse anyone.
        if (room().pressure(unmeasuredBytes) != room().pressure(0)) {
            measure();
        }
    }

    synchronized Room room() {
        long capacity = Math.min(limitBytes, usedBytes + usableBytes - RESERVED_BUFFERS * bufferBytes);
        long ceiling = Math.min(
                capacity == limitBytes ? capacity + capacity / 8 : Long.MAX_VALUE,
                usedBytes + usableBytes - bufferBytes / 2);
        return new Room(usedBytes, capacity, ceiling - capacity);
    }

    synchronized void measure() {
        try {
            usedBytes = 0;
            logBytes = 0;
            for (Path file : Disk.list(folder.database())) {
                long size = file.toFile().length(); // 0 if RocksDB has just deleted it
                usedBytes += size;
                logBytes += file.toString().endsWith(".log") ? size : 0;
            }
            usableBytes = disk.getUsableSpace();
            unmeasuredBytes = 0;
            if (usableBytes < 2 * bufferBytes && Files.deleteIfExists(folder.ballast())) {
                usableBytes = disk.getUsableSpace();
            }
        } catch (IOException e) {
            throw Disk.failure("measure the data folder " + folder.path, e);
        }
    }

    synchronized long usedBytes() {
        return usedBytes;
    }

    synchronized long logBytes() {
        return logBytes;
    }

    /** Keeps enough ballast to write out the buffer, while the disk has room for it. */
    void adjustBallast() throws IOException {
        long wanted;
        synchronized (this) {
            if (usableBytes < RESERVED_BUFFERS * bufferBytes) {
                return;
            }
            wanted = MIB / 4 + Math.min(usedBytes, 2 * bufferBytes);
        }
        long size = folder.ballast().toFile().length();
        if (size < wanted || size > 3 * wanted) {
            long target = Math.min(wanted + wanted / 2, MIB / 4 + 2 * bufferBytes);
            try (var file = FileChannel.open(
                    folder.ballast(), StandardOpenOption.CREATE, StandardOpenOption.WRITE, StandardOpenOption.APPEND)) {
                byte[] noise = new byte[64 << 10];
                new SplittableRandom().nextBytes(noise); // A file system could compress zeros away.
                while (file.size() < target) {
                    file.write(ByteBuffer.wrap(noise));
                }
                file.truncate(target);
            }
        }
    }
}
