package dev.nightjar.storage.internal;

import dev.nightjar.mqtt.codec.Bytes;
import dev.nightjar.mqtt.codec.Reader;
import dev.nightjar.mqtt.codec.Writer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The last checkpoint's position in the journal, stored in the tables. A checkpoint leaves out keys that later records
 * change again, so the tables are complete without the journal only if the two numbers are equal.
 *
 * @param replayAfter replay begins after this record of the journal
 * @param replayAtLeastTo replay must reach at least this record
 * @param garbageBytes roughly how much of the tables a compaction would free
 */
record CheckpointMark(long replayAfter, long replayAtLeastTo, long garbageBytes) {
    /** The empty key, which lies outside all of the broker's key spaces. */
    static final byte[] KEY = Bytes.NONE;

    static CheckpointMark of(Tables tables) {
        return parse(tables.get(KEY));
    }

    static CheckpointMark parse(byte @Nullable [] stored) {
        if (stored == null) {
            return new CheckpointMark(0, 0, 0);
        }
        var in = Reader.of(stored);
        return new CheckpointMark(in.i64(), in.i64(), in.i64());
    }

    /** Moves the start of a scan past the mark. */
    static byte[] skip(byte[] from) {
        return from.length == 0 ? new byte[1] : from;
    }

    void writeTo(Tables tables) {
        tables.write(List.of(new Tables.Row(
                KEY,
                new Writer()
                        .i64(replayAfter)
                        .i64(replayAtLeastTo)
                        .i64(garbageBytes)
                        .toBytes())));
    }
}
