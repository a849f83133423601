package dev.nightjar.storage.internal.journal;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.zip.CRC32C;

/**
 * The list of the segments in use, oldest first. Its file has two copies, which are written and synced one after the other,
 * so that either can be torn or damaged. It is never resized, and so can be written on a full disk.
 */
final class Manifest {
    static final String NAME = "manifest";
    static final int MAX_SEGMENTS = 256;

    private static final int COPY_BYTES = 2 * Volume.PAGE_BYTES;
    private static final int CHECKSUM_AT = COPY_BYTES - Integer.BYTES;

    private Manifest() {}

    static List<Segment> read(Volume volume) throws IOException {
        if (!volume.sizes().containsKey(NAME)) {
            throw new DamageException("the journal's file \"" + NAME + "\" is missing");
        }
        try (Volume.File file = volume.open(NAME)) {
            for (int copy = 0; copy < 2; copy++) {
                ByteBuffer bytes = ByteBuffer.allocate(COPY_BYTES);
                file.read(bytes, (long) copy * COPY_BYTES);
                if (bytes.getInt(CHECKSUM_AT) == checksum(bytes)) {
                    return decode(bytes.rewind());
                }
            }
        }
        throw new DamageException("the journal's file \"" + NAME + "\" is not valid");
    }

    private static List<Segment> decode(ByteBuffer bytes) {
        var segments = new ArrayList<Segment>();
        for (int count = bytes.getInt(); count > 0; count--) {
            segments.add(new Segment(bytes.getInt(), bytes.getLong(), bytes.getLong(), bytes.getLong()));
        }
        return segments;
    }

    static void write(Volume volume, List<Segment> segments, PageWriter out) throws IOException {
        ByteBuffer bytes = ByteBuffer.allocate(COPY_BYTES).putInt(segments.size());
        for (Segment segment : segments) {
            bytes.putInt(segment.file())
                    .putLong(segment.bytes())
                    .putLong(segment.salt())
                    .putLong(segment.firstSequence());
        }
        bytes.putInt(CHECKSUM_AT, checksum(bytes));
        try (Volume.File file = volume.open(NAME)) {
            for (int copy = 0; copy < 2; copy++) {
                out.moveTo(file, (long) copy * COPY_BYTES);
                out.put(bytes.array(), COPY_BYTES);
                out.flushAndSync();
            }
        }
    }

    private static int checksum(ByteBuffer bytes) {
        var checksum = new CRC32C();
        checksum.update(bytes.slice(0, CHECKSUM_AT));
        return (int) checksum.getValue();
    }
}
