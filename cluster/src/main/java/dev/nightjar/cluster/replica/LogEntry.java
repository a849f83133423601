package dev.nightjar.cluster.replica;

import dev.nightjar.store.Room;
import dev.nightjar.store.StoreException;
import dev.nightjar.wire.Reader;
import dev.nightjar.wire.Writer;
import java.util.stream.Stream;

/**
 * What a node puts into the log. An entry counts only if it follows its predecessor, so it can be sent any number of times.
 *
 * @param incarnation changes whenever the node starts afresh, and with it the sequence
 * @param room how full the node's store is
 */
record LogEntry(Kind kind, String node, long incarnation, long sequence, Room room, byte[] body) {
    private static final int FORMAT = 1;

    /** The letters are stored. */
    enum Kind {
        /** Opens an incarnation, with the node's limits, bridges and feeds. */
        JOIN('j'),
        COMMANDS('c'),
        /** The beginning of the next entry's body, where that is too long for one. */
        PART('p'),
        LEAVE('l'),
        /** Opens an incarnation that brings a single node's data. */
        SEED('s'),
        SEED_DATA('d'),
        SEED_END('e');

        private final char letter;

        Kind(char letter) {
            this.letter = letter;
        }
    }

    byte[] toBytes() {
        var out = new Writer(body.length + 256)
                .u8(FORMAT)
                .u8(kind.letter)
                .string(node)
                .i64(incarnation)
                .i64(sequence);
        return write(out, room).bytes(body).toBytes();
    }

    static LogEntry of(Reader in) {
        if (in.u8() != FORMAT) {
            throw new StoreException("the cluster's log has an entry that needs a newer Nightjar");
        }
        int letter = in.u8();
        Kind kind = Stream.of(Kind.values())
                .filter(each -> each.letter == letter)
                .findFirst()
                .orElseThrow();
        return new LogEntry(kind, in.text(), in.i64(), in.i64(), readRoom(in), in.rest());
    }

    static Writer write(Writer out, Room room) {
        return out.i64(room.usedBytes()).i64(room.capacityBytes()).i64(room.reserveBytes());
    }

    static Room readRoom(Reader in) {
        return new Room(in.i64(), in.i64(), in.i64());
    }
}
