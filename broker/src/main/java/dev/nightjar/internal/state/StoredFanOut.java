package dev.nightjar.internal.state;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.nightjar.internal.store.KeySpace;
import dev.nightjar.mqtt.codec.Bytes;
import dev.nightjar.mqtt.codec.Reader;
import dev.nightjar.mqtt.codec.Writer;
import java.util.Arrays;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Messages of one publisher that are stored because one commit could not add them to all of their queues.
 *
 * @param number its position among the stored fan-outs
 * @param offset orders the parts of one that had to be split, because subscriptions changed while it waited
 * @param reached identifies the last queue owner that has the messages, or is null if none has been served
 */
record StoredFanOut(
        long number,
        int offset,
        Publisher publisher,
        Shedding shedding,
        @Nullable String reached,
        byte[] records) {
    /** When the messages are discarded for a queue that has no room. The codes are stored. */
    enum Shedding {
        /** The publisher gets a success acknowledgement, so they must be queued. */
        NEVER('n'),
        AT_QOS_0('0'),
        AS_A_WILL('w');

        private final char code;

        Shedding(char code) {
            this.code = code;
        }

        static Shedding of(int code) {
            return Stream.of(values())
                    .filter(each -> each.code == code)
                    .findFirst()
                    .orElseThrow();
        }
    }

    byte[] key() {
        return KeySpace.FAN_OUT.key().i64(number).u32(offset).toBytes();
    }

    byte[] value() {
        return publisher
                .write(new Writer(records.length + 256))
                .u8(shedding.code)
                .block(Objects.requireNonNullElse(reached, "").getBytes(UTF_8))
                .bytes(records)
                .toBytes();
    }

    static StoredFanOut of(byte[] key, byte[] value) {
        var in = Reader.of(value);
        Publisher publisher = Publisher.read(in);
        Shedding shedding = Shedding.of(in.u8());

        String reached = new String(in.block(), UTF_8);
        return new StoredFanOut(
                Bytes.getLong(key, 1),
                Bytes.getInt(key, 1 + Long.BYTES),
                publisher,
                shedding,
                reached.isEmpty() ? null : reached,
                in.rest());
    }

    StoredFanOut reaching(String position) {
        return new StoredFanOut(number, offset, publisher, shedding, position, records);
    }

    StoredFanOut part(int from, int to) {
        return new StoredFanOut(
                number, offset + from, publisher, shedding, reached, Arrays.copyOfRange(records, from, to));
    }
}
