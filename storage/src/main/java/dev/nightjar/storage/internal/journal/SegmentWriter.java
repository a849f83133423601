package dev.nightjar.storage.internal.journal;

import dev.nightjar.internal.store.Change;
import dev.nightjar.internal.store.Changes;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;

/** Appends records to one segment. */
final class SegmentWriter implements Closeable {
    private final Segment segment;
    private final Volume.File file;
    private final PageWriter out;
    private final ByteBuffer scratch = ByteBuffer.allocate(RecordHeader.BYTES);
    private boolean followsSync = true;
    private CompletableFuture<Void> lastSync = CompletableFuture.completedFuture(null);
    /** Where the next record begins. */
    private long position;

    /** The page writer may be used for other files whenever this segment is synced. */
    SegmentWriter(Segment segment, Volume.File file, PageWriter out) {
        this.segment = segment;
        this.file = file;
        this.out = out;
    }

    long capacityBytes() {
        return segment.bytes();
    }

    long position() {
        return position;
    }

    void append(long sequence, Changes changes, long garbageBytes) throws IOException {
        if (followsSync) {
            out.moveTo(file, position);
        }
        out.expect(changes.bytes());
        out.resetChecksum();
        new RecordHeader(
                        segment.salt(),
                        position,
                        sequence,
                        followsSync,
                        garbageBytes,
                        RecordHeader.changesBytes(changes))
                .write(scratch);
        putScratch();
        for (Change change : changes) {
            put(change);
        }
        scratch.putInt(out.checksum());
        putScratch();
        followsSync = false;
        out.flush();
        position = out.position();
    }

    private void put(Change change) throws IOException {
        byte[] value = change.value();
        scratch.put(value == null ? RecordHeader.DELETE : change.isNew() ? RecordHeader.INSERT : RecordHeader.PUT)
                .putInt(change.key().length)
                .putInt(value == null ? 0 : value.length);
        putScratch();
        out.put(change.key(), change.key().length);
        if (value != null) {
            out.put(value, value.length);
        }
    }

    private void putScratch() throws IOException {
        out.put(scratch.array(), scratch.position());
        scratch.clear();
    }

    /** The next record begins a new page, so that a torn write cannot harm one that was synced. It is written after the sync. */
    CompletableFuture<Void> beginSync() throws IOException {
        if (!followsSync) {
            lastSync = out.beginSync();
            followsSync = true;
            position = PageWriter.roundUp(position);
        }
        return lastSync;
    }

    void sync() throws IOException {
        IoQueue.await(beginSync());
    }

    @Override
    public void close() throws IOException {
        out.reset();
        file.close();
    }
}
