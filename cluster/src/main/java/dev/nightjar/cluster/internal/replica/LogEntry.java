package dev.nightjar.cluster.internal.replica;

import static java.util.Objects.requireNonNull;

import dev.nightjar.internal.time.BrokerTime;
import dev.nightjar.mqtt.codec.Bytes;
import dev.nightjar.mqtt.codec.Reader;
import dev.nightjar.mqtt.codec.Writer;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a node puts into the Raft log. An entry is applied only if it follows the node's previous one, so it can be sent
 * any number of times.
 *
 * @param version the {@link ClusterVersion} that a reader needs
 * @param incarnation a random number that changes whenever the node joins afresh, which restarts the sequence
 * @param time the node's reading of the cluster's time, and its time of day; null in version 1
 */
record LogEntry(
        int version,
        Kind kind,
        String node,
        long incarnation,
        long sequence,
        NodeReport report,
        @Nullable BrokerTime time,
        ByteBuffer body) {

    LogEntry {
        if (version < 1) {
            throw new IllegalArgumentException("no entry has the version " + version);
        }
    }

    /** The codes are stored. */
    enum Kind {
        /** Begins an incarnation. The body is the {@link NodeConfig}. */
        JOIN('j'),
        COMMANDS('c'),
        /** The beginning of the next entry's body, where that is too long for one. */
        PART('p'),
        LEAVE('l'),
        /** Ends whatever incarnation the node has, because it is short of disk or heap. The body is the reason. */
        STEP_OUT('o'),
        /** Begins an incarnation that imports a single node's data. */
        IMPORT_BEGIN('s'),
        IMPORT_DATA('d'),
        IMPORT_END('e');

        private final char code;

        Kind(char code) {
            this.code = code;
        }

        static Kind of(int code) {
            return Stream.of(values())
                    .filter(each -> each.code == code)
                    .findFirst()
                    .orElseThrow(() -> new IllegalArgumentException("no entry has the kind " + code));
        }
    }

    /** Returns the entry's bytes in two pieces, so that the body need not be copied. */
    List<ByteBuffer> toBuffers() {
        var out = new Writer(160)
                .u8(version)
                .u8(kind.code)
                .string(node)
                .i64(incarnation)
                .i64(sequence);
        report.write(out).i64(requireNonNull(time).millis()).i64(time.wallMillis());
        return List.of(bufferOf(out), body.duplicate());
    }

    static ByteBuffer bufferOf(Writer written) {
        return ByteBuffer.wrap(written.data(), 0, written.size());
    }

    Reader readBody() {
        return new Reader().over(body.array(), body.arrayOffset() + body.position(), body.arrayOffset() + body.limit());
    }

    /** Reads an entry, which keeps the reader's array and may change it. */
    static LogEntry of(Reader in) {
        int version = in.u8();
        ClusterVersion.require(version);
        if (version > 1 && version < ClusterVersion.FIRST_NEGOTIATED) {
            unmask(in.i64(), in.data(), in.position(), in.end());
        }
        return new LogEntry(
                version,
                Kind.of(in.u8()),
                in.text(),
                in.i64(),
                in.i64(),
                NodeReport.read(in, version >= ClusterVersion.FIRST_NEGOTIATED),
                version == 1 ? null : new BrokerTime(in.i64(), in.i64()),
                ByteBuffer.wrap(in.data(), in.position(), in.end() - in.position()));
    }

    /** Versions 2 to 4 masked each entry with a random number. */
    private static void unmask(long mask, byte[] bytes, int from, int to) {
        int at = from;
        for (; at <= to - Long.BYTES; at += Long.BYTES) {
            Bytes.putLong(bytes, at, Bytes.getLong(bytes, at) ^ mask);
        }
        for (; at < to; at++, mask >>>= Byte.SIZE) {
            bytes[at] = (byte) (bytes[at] ^ mask);
        }
    }
}
