package dev.nightjar.storage.internal.journal;

import static java.util.Objects.requireNonNull;

import dev.nightjar.internal.store.Changes;
import dev.nightjar.internal.time.Clock;
import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Appends numbered records to a chain of segments, and reuses those that a checkpoint has made needless. Segments start small
 * and grow with the load. One thread uses it at a time, and after a failure it must be started again.
 */
public final class Journal implements Closeable {
    private static final long SMALLEST_SEGMENT_BYTES = 256 << 10;
    /** A segment that fills faster is followed by a larger one. That also bounds the wait for filling the file with zeros. */
    private static final long QUICK_FILL_MILLIS = 250;

    private final Volume volume;
    private final Clock clock;
    private final long largestSegmentBytes;
    private final PageWriter out;
    private List<Segment> segments = List.of();
    private volatile @Nullable SegmentFiles files;
    /** Null until the start, and after a failure. */
    private @Nullable SegmentWriter writer;

    private long closedBytes;
    private long begunAtMillis;
    private long nextSequence;

    public Journal(Volume volume, long largestSegmentBytes, Clock clock, Executor background) {
        out = new PageWriter(background);
        this.volume = volume;
        this.largestSegmentBytes = largestSegmentBytes;
        this.clock = clock;
    }

    /** Begins an empty journal in one small file. What it held before must be in a checkpoint. */
    public void start(long firstSequence) throws IOException {
        close();
        out.reset();
        nextSequence = firstSequence;
        List<Segment> listed = listedSegments();
        var found = new SegmentFiles(volume, out);
        files = found;
        found.deleteSpares(listed, -1);
        Segment first = found.allocate(smallestSegmentBytes(), firstSequence, listed);
        list(List.of(first));
        volume.syncNames();
        found.deleteSpares(segments, -1);
        begin(first);
    }

    /** The files that the manifest names must stay until it no longer does. */
    private List<Segment> listedSegments() throws IOException {
        try {
            List<Segment> listed = Manifest.read(volume);
            Manifest.write(volume, listed, out); // A kill may have left its copies different, or not synced.
            return listed;
        } catch (DamageException none) {
            return List.of();
        }
    }

    /** Writes the next record, without syncing it. */
    public void append(Changes changes, long garbageBytes) throws IOException {
        long bytes = RecordHeader.recordBytes(RecordHeader.changesBytes(changes));
        guarded(current -> {
            SegmentWriter target =
                    current.position() + bytes > current.capacityBytes() ? roll(current, bytes) : current;
            target.append(nextSequence++, changes, garbageBytes);
        });
    }

    private SegmentWriter roll(SegmentWriter full, long recordBytes) throws IOException {
        full.sync();
        full.close();
        boolean quick = clock.steadyMillis() - begunAtMillis < QUICK_FILL_MILLIS;
        long wanted = Math.max(quick ? 2 * full.capacityBytes() : smallestSegmentBytes(), closedBytes / 32);
        Segment next = requireNonNull(files)
                .allocate(Math.max(recordBytes, Math.min(wanted, largestSegmentBytes)), nextSequence, segments);
        list(Stream.concat(segments.stream(), Stream.of(next)).toList());
        return begin(next);
    }

    private long smallestSegmentBytes() {
        return Math.min(SMALLEST_SEGMENT_BYTES, largestSegmentBytes);
    }

    private SegmentWriter begin(Segment segment) throws IOException {
        begunAtMillis = clock.steadyMillis();
        writer = new SegmentWriter(segment, volume.open(segment.name()), out);
        return writer;
    }

    private void list(List<Segment> chain) throws IOException {
        Manifest.write(volume, chain, out);
        segments = chain;
        closedBytes = chain.stream()
                .limit(chain.size() - 1L)
                .mapToLong(Segment::bytes)
                .sum();
    }

    /** Returns what completes once the records so far are on disk. More may be appended meanwhile. */
    public CompletableFuture<Void> beginSync() throws IOException {
        var synced = new AtomicReference<CompletableFuture<Void>>();
        guarded(current -> synced.set(current.beginSync()));
        return requireNonNull(synced.get());
    }

    public void sync() throws IOException {
        guarded(SegmentWriter::sync);
    }

    /** Frees the segments that hold no record after the one that a checkpoint has reached. */
    public void release(long checkpoint) throws IOException {
        int needless = (int) segments.stream()
                .skip(1)
                .filter(next -> next.firstSequence() <= checkpoint + 1)
                .count();
        if (needless > 0) {
            guarded(current -> {
                current.sync();
                list(List.copyOf(segments.subList(needless, segments.size())));
                requireNonNull(files).deleteSpares(segments, PageWriter.roundUp(largestSegmentBytes));
            });
        }
    }

    /** Returns the record that a checkpoint must reach to leave at most so many bytes, or only the current segment. */
    public long sequenceLeaving(long bytes) {
        long left = bytes();
        int first = 0;
        while (first < segments.size() - 1 && left > bytes) {
            left -= segments.get(first++).bytes();
        }
        return segments.get(first).firstSequence() - 1;
    }

    /** Returns the size of what has not been released. */
    public long bytes() {
        return closedBytes + (writer == null ? 0 : writer.position());
    }

    /** Tells whether segments must be released before another record is written. */
    public boolean isOutOfSegments() {
        return segments.size() >= Manifest.MAX_SEGMENTS;
    }

    /** Returns the size of the files, spare ones included. Any thread may call this. */
    public long fileBytes() {
        SegmentFiles known = files;
        return known == null ? 0 : known.totalBytes();
    }

    private interface Operation {
        void run(SegmentWriter current) throws IOException;
    }

    /** Linux reports a failed sync only once, and a second one would seem to succeed. So any failure ends the writing. */
    private void guarded(Operation operation) throws IOException {
        if (writer == null) {
            throw new IOException("an earlier write to the journal failed");
        }
        boolean done = false;
        try {
            operation.run(writer);
            done = true;
        } finally {
            if (!done) {
                close();
            }
        }
    }

    @Override
    public void close() throws IOException {
        try (SegmentWriter last = writer) {
            writer = null;
        }
    }
}
