package dev.nightjar.storage;

import dev.nightjar.internal.store.Room;
import dev.nightjar.internal.store.StoreException;
import dev.nightjar.util.Disk;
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
    private final WritePath.Limits writeLimits;
    private long tableBytes;
    /** What the tables and the journal take, and what the disk has left. */
    private long reachableBytes;

    private long usableBytes;

    Space(DataFolder folder, long limitBytes) throws IOException {
        this.folder = folder;
        this.limitBytes = limitBytes == 0 ? Long.MAX_VALUE : limitBytes;
        disk = Files.getFileStore(folder.path);
        measure();
        long size = Math.min(this.limitBytes, reachableBytes);
        bufferBytes = Math.max(MIB / 16, Math.min(32 * MIB, size / 32));
        long part = Math.max(MIB / 8, size / 16);
        writeLimits = new WritePath.Limits(
                Math.min(Math.min(96 * MIB, part / 2), Runtime.getRuntime().maxMemory() / 16),
                Math.min(256 * MIB, part));
    }

    WritePath.Limits writeLimits() {
        return writeLimits;
    }

    /** Returns the size for RocksDB's write buffer, and so of its tables. */
    long bufferBytes() {
        return bufferBytes;
    }

    /** Returns the room, given the journal's files and what is on its way to the tables. */
    synchronized Room room(long journalBytes, long pendingBytes) {
        long capacity = Math.min(limitBytes, reachableBytes - RESERVED_BUFFERS * bufferBytes);
        long ceiling = Math.min(
                capacity == limitBytes ? capacity + capacity / 8 : Long.MAX_VALUE, reachableBytes - bufferBytes / 2);
        return new Room(tableBytes + journalBytes + pendingBytes, capacity, ceiling - capacity);
    }

    synchronized void measure() {
        try {
            tableBytes = sizeOf(folder.database());
            long journalBytes = sizeOf(folder.journal());
            usableBytes = disk.getUsableSpace();
            if (usableBytes < 2 * bufferBytes && Files.deleteIfExists(folder.ballast())) {
                usableBytes = disk.getUsableSpace();
            }
            reachableBytes = tableBytes + journalBytes + usableBytes;
        } catch (IOException e) {
            throw StoreException.of("measure the data folder " + folder.path, e);
        }
    }

    private static long sizeOf(Path files) throws IOException {
        // The length is 0 if the file has just been deleted.
        return Disk.list(files).stream()
                .mapToLong(file -> file.toFile().length())
                .sum();
    }

    synchronized long tableBytes() {
        return tableBytes;
    }

    /** Keeps enough ballast to write out the cache, while the disk has room for it. */
    void adjustBallast(long pendingBytes) throws IOException {
        long most = MIB / 4 + Math.max(2 * bufferBytes, writeLimits.cacheBytes() * 3 / 2);
        long wanted;
        synchronized (this) {
            if (usableBytes < RESERVED_BUFFERS * bufferBytes) {
                return;
            }
            wanted = Math.min(most, MIB / 4 + Math.min(tableBytes, 2 * bufferBytes) + pendingBytes);
        }
        long size = folder.ballast().toFile().length();
        if (size < wanted || (size > 3 * wanted && pendingBytes == 0)) {
            long target = Math.min(wanted + wanted / 2, most);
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
