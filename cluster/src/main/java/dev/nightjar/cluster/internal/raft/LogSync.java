package dev.nightjar.cluster.internal.raft;

import dev.nightjar.mqtt.codec.Bytes;
import dev.nightjar.mqtt.codec.Writer;
import dev.nightjar.util.Disk;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Adds to Ratis's syncs what a loss of power calls for. Ratis syncs its files, but not the directory that names them. And
 * recovery must know how far the log was synced, to tell a torn write from damage.
 */
final class LogSync {
    private static final long MARK_EVERY_NANOS = TimeUnit.MILLISECONDS.toNanos(200);

    private final Path directory;
    private final Path mark;
    private @Nullable Path syncedSegment;
    private @Nullable FileTime syncedChange;
    /** After a truncation, the highest index that can have been synced, until Ratis has carried it out. */
    private long truncatedAfter = Long.MAX_VALUE;

    private long markAtNanos = System.nanoTime();

    LogSync(Path directory, Path mark) {
        this.directory = directory;
        this.mark = mark;
    }

    /** Returns an index up to which the log has been synced, or -1. */
    static long syncedIndex(Path mark) throws IOException {
        byte[] bytes = Files.exists(mark) ? Files.readAllBytes(mark) : Bytes.NONE;
        return bytes.length == Long.BYTES ? Bytes.getLong(bytes, 0) : -1;
    }

    /** Must be called before each sync of the log, with the index that the last one reached. */
    synchronized void beforeSync(long syncedIndex) throws IOException {
        // A directory's time is too coarse to show every change, but a new segment always replaces the open one.
        FileTime change = Files.getLastModifiedTime(directory);
        if (syncedSegment == null || !change.equals(syncedChange) || !Files.exists(syncedSegment)) {
            syncedSegment =
                    TornWrites.openSegments(directory).stream().findAny().orElse(null);
            syncedChange = change;
            syncNames();
        }
        truncatedAfter = syncedIndex <= truncatedAfter ? Long.MAX_VALUE : truncatedAfter;
        if (System.nanoTime() - markAtNanos >= 0) {
            markAtNanos = System.nanoTime() + MARK_EVERY_NANOS;
            writeMark(Math.min(
                    syncedIndex, truncatedAfter)); // The mark is only a lower bound, so it needs no sync of its own.
        }
    }

    /** Must be called before the entries from an index on are replaced. */
    synchronized void beforeTruncation(long index) throws IOException {
        truncatedAfter = index - 1;
        writeMark(Math.min(truncatedAfter, syncedIndex(mark)));
        Disk.sync(mark);
    }

    /** Makes a new term or vote last, which Ratis stores by renaming a file. */
    void syncNames() throws IOException {
        Disk.sync(directory);
    }

    private void writeMark(long index) throws IOException {
        try (var file = new RandomAccessFile(mark.toFile(), "rw")) {
            file.write(new Writer().i64(index).toBytes());
        }
    }
}
