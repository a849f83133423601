package dev.nightjar.cluster.internal.replica;

import static java.util.Objects.requireNonNull;

import dev.nightjar.internal.store.StoreException;
import dev.nightjar.internal.store.StoreUsage;
import dev.nightjar.internal.time.BrokerTime;
import dev.nightjar.mqtt.codec.Bytes;
import dev.nightjar.mqtt.codec.Reader;
import dev.nightjar.mqtt.codec.Writer;
import java.security.SecureRandom;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a node puts into the Raft log. An entry is applied only if it follows the node's previous one, so it can be sent
 * any number of times.
 *
 * @param incarnation a random number that changes whenever the node joins afresh, which restarts the sequence
 * @param usage how full the node's store is
 * @param time the node's reading of the cluster's time, and its time of day; null in format 1
 */
record LogEntry(
        Kind kind,
        String node,
        long incarnation,
        long sequence,
        StoreUsage usage,
        @Nullable BrokerTime time,
        byte[] body) {
    /** Differs from 2 only in that messages may carry ids. An older node stops at it rather than misread them. */
    private static final int FORMAT = 4;

    /** Formats 2 and 3 of the data directory wrote this. */
    private static final int FORMAT_WITHOUT_IDS = 2;

    private static final SecureRandom MASKS = new SecureRandom();

    /** The codes are stored. */
    enum Kind {
        /** Begins an incarnation. The body is the {@link NodeConfig}. */
        JOIN('j'),
        COMMANDS('c'),
        /** The beginning of the next entry's body, where that is too long for one. */
        PART('p'),
        LEAVE('l'),
        /** Begins an incarnation that imports a single node's data. */
        IMPORT_BEGIN('s'),
        IMPORT_DATA('d'),
        IMPORT_END('e');

        private final char code;

        Kind(char code) {
            this.code = code;
        }
    }

    byte[] toBytes() {
        long mask = MASKS.nextLong();
        var out = new Writer(body.length + 256).u8(FORMAT).i64(mask);
        int maskedAt = out.size();
        write(out.u8(kind.code).string(node).i64(incarnation).i64(sequence), usage)
                .i64(requireNonNull(time).millis())
                .i64(time.wallMillis())
                .bytes(body);
        applyMask(mask, out.data(), maskedAt, out.size());
        return out.toBytes();
    }

    /**
     * Hides or restores bytes with a random number. After a torn write, recovery searches the log for whole entries, and a
     * payload must not be able to look like one.
     */
    private static void applyMask(long mask, byte[] bytes, int from, int to) {
        int at = from;
        for (; at <= to - Long.BYTES; at += Long.BYTES) {
            Bytes.putLong(bytes, at, Bytes.getLong(bytes, at) ^ mask);
        }
        for (; at < to; at++, mask >>>= Byte.SIZE) {
            bytes[at] = (byte) (bytes[at] ^ mask);
        }
    }

    /** Reads an entry, unmasking its bytes in place. */
    static LogEntry of(Reader in) {
        int format = in.u8();
        if (format == FORMAT || format == FORMAT_WITHOUT_IDS) {
            long mask = in.i64();
            applyMask(mask, in.data(), in.position(), in.end());
        } else if (format != 1) {
            throw new StoreException("the cluster's log has an entry that needs a newer Nightjar");
        }
        int code = in.u8();
        Kind kind = Stream.of(Kind.values())
                .filter(each -> each.code == code)
                .findFirst()
                .orElseThrow();
        return new LogEntry(
                kind,
                in.text(),
                in.i64(),
                in.i64(),
                readRoom(in),
                format == 1 ? null : new BrokerTime(in.i64(), in.i64()),
                in.rest());
    }

    static Writer write(Writer out, StoreUsage usage) {
        return out.i64(usage.usedBytes()).i64(usage.capacityBytes()).i64(usage.reserveBytes());
    }

    static StoreUsage readRoom(Reader in) {
        return new StoreUsage(in.i64(), in.i64(), in.i64());
    }
}
