package dev.nightjar.storage.internal.journal;

import dev.nightjar.internal.store.Changes;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads what a journal holds after a checkpoint, and tells a torn last write from damage. It changes nothing. */
public final class JournalReader {
    /**
     * How far a journal can be read.
     *
     * @param lastSequence the last of the whole records, or the checkpoint if there is none after it
     * @param damage what is wrong, if records that had been synced are missing after that
     * @param torn whether a record that was not known to be synced follows in part
     */
    public record Extent(long lastSequence, @Nullable String damage, boolean torn) {}

    /** Takes the records that are replayed. */
    public interface Visitor {
        void visit(long sequence, Changes changes, long garbageBytes);
    }

    private final Volume volume;
    private final long checkpoint;

    /** Prepares to read the records after the one that a checkpoint reached. */
    public JournalReader(Volume volume, long checkpoint) {
        this.volume = volume;
        this.checkpoint = checkpoint;
    }

    public Extent verify() throws IOException {
        long last = checkpoint;
        try {
            List<Segment> segments = segments();
            for (int i = 0; ; i++) {
                try (SegmentReader reader = open(segments.get(i))) {
                    while (reader.next() != null) {
                        last = Math.max(last, reader.nextSequence() - 1);
                    }
                    // A segment is synced before the next one is listed.
                    boolean isLast = i == segments.size() - 1;
                    if (isLast
                            ? reader.hasLostSyncedRecord()
                            : reader.nextSequence() != segments.get(i + 1).firstSequence()) {
                        throw new DamageException("record " + reader.nextSequence() + " in the journal's file \""
                                + segments.get(i).name() + "\" is not valid");
                    }
                    if (isLast) {
                        return new Extent(last, null, reader.endsInTornRecord());
                    }
                }
            }
        } catch (DamageException e) {
            return new Extent(last, e.getMessage(), false);
        }
    }

    /**
     * Passes on the records up to one that {@link #verify} has found.
     *
     * @param lastWrittenBack up to this record, the tables may have a key although the record says that it is new
     */
    public void replay(long lastSequence, long lastWrittenBack, Visitor visitor) throws IOException {
        for (Segment segment : lastSequence > checkpoint ? segments() : List.<Segment>of()) {
            if (segment.firstSequence() <= lastSequence) {
                replay(segment, lastSequence, lastWrittenBack, visitor);
            }
        }
    }

    private void replay(Segment segment, long lastSequence, long lastWrittenBack, Visitor visitor) throws IOException {
        // After a kill, records may be only in the page cache, and the tables must never be ahead of the disk's
        // journal.
        try (Volume.File file = volume.open(segment.name())) {
            file.sync();
        }
        try (SegmentReader reader = open(segment)) {
            for (RecordHeader header; reader.nextSequence() <= lastSequence && (header = reader.next()) != null; ) {
                if (header.sequence() > checkpoint) {
                    visitor.visit(
                            header.sequence(),
                            reader.changes(header, header.sequence() > lastWrittenBack),
                            header.garbageBytes());
                }
            }
        }
    }

    /** Returns the segments from the one with the first record after the checkpoint. */
    private List<Segment> segments() throws IOException {
        List<Segment> all = Manifest.read(volume);
        int begun = (int) all.stream()
                .filter(segment -> segment.firstSequence() <= checkpoint + 1)
                .count();
        if (begun == 0) {
            throw new DamageException("the database ends at record " + checkpoint + ", but the journal begins at "
                    + all.getFirst().firstSequence());
        }
        return all.subList(begun - 1, all.size());
    }

    private SegmentReader open(Segment segment) throws IOException {
        if (volume.sizes().getOrDefault(segment.name(), 0L) < segment.bytes()) {
            throw new DamageException("the journal's file \"" + segment.name() + "\" is missing or cut short");
        }
        return new SegmentReader(segment, volume.open(segment.name()));
    }
}
