package dev.nightjar.storage.internal;

import dev.nightjar.internal.store.StoreException;
import dev.nightjar.internal.store.StoreUsage;
import dev.nightjar.util.Disk;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.FileStore;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.HashMap;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;

/**
 * Measures the store against its limit and the disk. Some of the disk is left free so that RocksDB can compact. Another
 * process may take that too, so a ballast file is kept and deleted when the disk is full. Deliveries can then still be
 * acknowledged, which frees space.
 */
final class DiskSpace {
    private static final long MIB = 1 << 20;
    private static final int RESERVED_BUFFERS = 8;

    /** A cluster's node also has a snapshot that may share no file with the store, and its log or a second snapshot. */
    private static final int COPIES_IN_CLUSTER = 3;

    private static final long WALK_EVERY_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final boolean inCluster;
    private final DataDirectory directory;
    private final FileStore disk;
    private final long limitBytes;
    private final long bufferBytes;
    private final WritePath.Limits writeLimits;
    private long tableBytes;
    private long walkAtNanos = System.nanoTime();

    /** What the tables and the journal take, or all of a cluster's files, plus what the disk has left. */
    private long reachableBytes;

    private long usableBytes;

    DiskSpace(DataDirectory directory, long limitBytes) throws IOException {
        this.directory = directory;
        this.limitBytes = limitBytes == 0 ? Long.MAX_VALUE : limitBytes;
        inCluster = directory.isInCluster();
        disk = Files.getFileStore(directory.path);
        measure();
        long size = Math.min(this.limitBytes, reachableBytes);
        bufferBytes = Math.clamp(size / 32, MIB / 16, 32 * MIB);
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

    /** Returns how full the store is, counting the journal and what is on its way to the tables. */
    synchronized StoreUsage usage(WritePath writes) {
        long room = reachableBytes - RESERVED_BUFFERS * bufferBytes;
        long capacity = Math.min(limitBytes, inCluster ? room / COPIES_IN_CLUSTER : room);
        long ceiling = Math.min(
                capacity == limitBytes || inCluster ? capacity + capacity / 8 : Long.MAX_VALUE,
                reachableBytes - bufferBytes / 2);
        return new StoreUsage(tableBytes + writes.journalBytes() + writes.pendingBytes(), capacity, ceiling - capacity);
    }

    synchronized void measure() {
        try {
            tableBytes = sizeOf(directory.database());
            long journalBytes = sizeOf(directory.journal());
            usableBytes = disk.getUsableSpace();
            if (usableBytes < 2 * bufferBytes && Files.deleteIfExists(directory.ballast())) {
                usableBytes = disk.getUsableSpace();
            }
            if (!inCluster) {
                reachableBytes = tableBytes + journalBytes + usableBytes;
            } else if (System.nanoTime() - walkAtNanos >= 0) {
                measureReachable();
            }
        } catch (IOException e) {
            throw StoreException.of("measure the data directory " + directory.path, e);
        }
    }

    private static long sizeOf(Path files) throws IOException {
        // The length is 0 if the file has just been deleted.
        return Disk.list(files).stream()
                .mapToLong(file -> file.toFile().length())
                .sum();
    }

    /** Measures all of a cluster's files, which takes longer than the rest. */
    synchronized long measureReachable() {
        try {
            walkAtNanos = System.nanoTime() + WALK_EVERY_NANOS;
            reachableBytes = distinctBytes(directory.path) + disk.getUsableSpace();
            return reachableBytes;
        } catch (IOException e) {
            throw StoreException.of("measure the data directory " + directory.path, e);
        }
    }

    /** Adds up the files below a directory, counting those with several names once. */
    private static long distinctBytes(Path top) throws IOException {
        var sizes = new HashMap<Object, Long>();
        Files.walkFileTree(top, new SimpleFileVisitor<>() {
            @Override
            public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) {
                sizes.put(Objects.requireNonNullElse(attributes.fileKey(), file), attributes.size());
                return FileVisitResult.CONTINUE;
            }

            @Override
            public FileVisitResult visitFileFailed(Path file, IOException e) {
                return FileVisitResult.CONTINUE; // It has just been deleted, or is not the broker's.
            }
        });
        return sizes.values().stream().mapToLong(Long::longValue).sum();
    }

    long usableBytesNow() {
        try {
            return disk.getUsableSpace();
        } catch (IOException e) {
            throw StoreException.of("measure the data directory " + directory.path, e);
        }
    }

    synchronized long reachableBytes() {
        return reachableBytes;
    }

    /** Returns what writing out the cache and RocksDB's buffers would take, where the disk is too full for ballast. */
    long snapshotReserveBytes(long pendingBytes) {
        return Math.min(4 * bufferBytes, 8 * MIB) + pendingBytes;
    }

    synchronized long tableBytes() {
        return tableBytes;
    }

    /** Keeps enough ballast to write out the cache, while the disk has room for it. */
    void adjustBallast(long pendingBytes) throws IOException {
        long limit = MIB / 4 + Math.max(2 * bufferBytes, writeLimits.cacheBytes() * 3 / 2);
        long wanted;
        synchronized (this) {
            if (usableBytes < RESERVED_BUFFERS * bufferBytes) {
                return;
            }
            wanted = Math.min(limit, MIB / 4 + Math.min(tableBytes, 2 * bufferBytes) + pendingBytes);
        }
        long size = directory.ballast().toFile().length();
        if (size < wanted || (size > 3 * wanted && pendingBytes == 0)) {
            long target = Math.min(wanted + wanted / 2, limit);
            try (var file = FileChannel.open(
                    directory.ballast(),
                    StandardOpenOption.CREATE,
                    StandardOpenOption.WRITE,
                    StandardOpenOption.APPEND)) {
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
