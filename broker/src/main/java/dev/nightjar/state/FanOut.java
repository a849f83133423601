package dev.nightjar.state;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.nightjar.store.KeySpace;
import dev.nightjar.wire.Bytes;
import dev.nightjar.wire.Reader;
import dev.nightjar.wire.Writer;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Messages of one publisher that are stored because a commit could not add them to all of their queues.
 *
 * @param number its place in the line
 * @param offset orders the parts of one that had to be split, because subscriptions changed while it waited
 * @param reached null until it has begun; then the position of the last holder that has it
 */
record FanOut(
        long number,
        int offset,
        Publisher publisher,
        Shedding shedding,
        @Nullable String reached,
        byte[] records) {
    /** When a holder without room goes without the messages. The order is stored. */
    enum Shedding {
        /** The publisher is told that they are taken. */
        NEVER,
        AT_QOS_0,
        AS_A_WILL
    }

    /** Has the client id, so that a start can see who must wait without reading the messages. */
    byte[] key() {
        return KeySpace.FAN_OUT
                .key()
                .i64(number)
                .u32(offset)
                .string(publisher.clientId())
                .toBytes();
    }

    static long numberIn(byte[] key) {
        return Bytes.getLong(key, 1);
    }

    static String clientIdIn(byte[] key) {
        return new Reader()
                .over(key, 1 + Long.BYTES + Integer.BYTES, key.length)
                .text();
    }

    byte[] value() {
        return publisher
                .write(new Writer(records.length + 256))
                .u8(shedding.ordinal())
                .block(Objects.requireNonNullElse(reached, "").getBytes(UTF_8))
                .bytes(records)
                .toBytes();
    }

    static FanOut of(byte[] key, byte[] value) {
        var in = Reader.of(value);
        Publisher publisher = Publisher.read(in);
        Shedding shedding = Shedding.values()[in.u8()];

        String reached = new String(in.block(), UTF_8);
        return new FanOut(
                numberIn(key),
                Bytes.getInt(key, 1 + Long.BYTES),
                publisher,
                shedding,
                reached.isEmpty() ? null : reached,
                in.rest());
    }

    FanOut part(int from, int to, @Nullable String reachedSoFar) {
        return new FanOut(
                number, offset + from, publisher, shedding, reachedSoFar, Arrays.copyOfRange(records, from, to));
    }
}
