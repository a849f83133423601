package dev.nightjar.storage.internal.journal;

import dev.nightjar.internal.store.Changes;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.function.Consumer;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/** Reads the records of one segment in order, through a small window. */
final class SegmentReader implements Closeable {
    private static final int WINDOW_BYTES = 256 << 10;

    private final Segment segment;
    private final Volume.File file;
    private final ByteBuffer window = ByteBuffer.allocate(WINDOW_BYTES).limit(0);
    private long windowAt;
    private long position;
    private long sequence;

    SegmentReader(Segment segment, Volume.File file) {
        this.segment = segment;
        this.file = file;
        sequence = segment.firstSequence();
    }

    /** Returns the number that the next record must have. */
    long nextSequence() {
        return sequence;
    }

    /** Moves past the next record and returns its header, or returns null if there is no whole one. */
    @Nullable
    RecordHeader next() throws IOException {
        RecordHeader header = recordAt(position);
        header = header != null ? header : recordAt(PageWriter.roundUp(position));
        if (header == null || header.sequence() != sequence) {
            return null;
        }
        position = header.end();
        sequence++;
        return header;
    }

    /** Tells whether the record that {@link #next} did not find had been synced, because a later one says so. */
    boolean hasLostSyncedRecord() throws IOException {
        for (long at = PageWriter.roundUp(position); at < segment.bytes(); at += Volume.PAGE_BYTES) {
            RecordHeader later = recordAt(at);
            if (later != null && later.followsSync() && later.sequence() > sequence) {
                return true;
            }
        }
        return false;
    }

    /** Tells whether a record was begun where {@link #next} found no whole one. */
    boolean endsInTornRecord() throws IOException {
        return headerAt(position) != null || headerAt(PageWriter.roundUp(position)) != null;
    }

    private @Nullable RecordHeader headerAt(long at) throws IOException {
        if (at + RecordHeader.BYTES > segment.bytes()) {
            return null;
        }
        RecordHeader header = RecordHeader.read(bytesAt(at, RecordHeader.BYTES));
        return header.salt() == segment.salt() && header.position() == at ? header : null;
    }

    private @Nullable RecordHeader recordAt(long at) throws IOException {
        RecordHeader header = headerAt(at);
        if (header == null
                || header.changesBytes() < 0
                || header.changesBytes() > segment.bytes() - at - RecordHeader.recordBytes(0)) {
            return null;
        }
        long checksumAt = header.end() - Integer.BYTES;
        var checksum = new CRC32C();
        forEachPiece(at, checksumAt, checksum::update);
        return (int) checksum.getValue() == bytesAt(checksumAt, Integer.BYTES).getInt() ? header : null;
    }

    /** Reads a whole record's changes. Unless {@code trustsInserts}, none of the keys counts as new. */
    Changes changes(RecordHeader header, boolean trustsInserts) throws IOException {
        var changes = new Changes();
        for (long at = header.position() + RecordHeader.BYTES; at < header.end() - Integer.BYTES; ) {
            ByteBuffer head = bytesAt(at, RecordHeader.CHANGE_HEADER_BYTES);
            byte kind = head.get();
            byte[] key = new byte[head.getInt()];
            byte[] value = new byte[head.getInt()];
            at = fill(value, fill(key, at + RecordHeader.CHANGE_HEADER_BYTES));
            changes.put(key, kind == RecordHeader.DELETE ? null : value, kind == RecordHeader.INSERT && trustsInserts);
        }
        return changes;
    }

    private long fill(byte[] target, long at) throws IOException {
        forEachPiece(at, at + target.length, ByteBuffer.wrap(target)::put);
        return at + target.length;
    }

    private void forEachPiece(long from, long to, Consumer<ByteBuffer> action) throws IOException {
        for (long at = from; at < to; at += WINDOW_BYTES) {
            action.accept(bytesAt(at, (int) Math.min(WINDOW_BYTES, to - at)));
        }
    }

    private ByteBuffer bytesAt(long at, int length) throws IOException {
        if (at < windowAt || at + length > windowAt + window.limit()) {
            file.read(window.clear(), at);
            window.flip();
            windowAt = at;
        }
        return window.slice((int) (at - windowAt), length);
    }

    @Override
    public void close() throws IOException {
        file.close();
    }
}
