package dev.nightjar.internal.queue;

import dev.nightjar.mqtt.codec.DeliveryOptions;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.codec.Writer;
import java.util.function.Consumer;

/** Gathers messages into ranges of the same QoS and expiry. */
public final class RangeBuilder {
    /** A message of this size makes a range by itself, so that it is copied once and can be sent from the range's array. */
    private static final int ALONE_BYTES = 32 << 10;

    private final Consumer<MessageRange> sink;
    private final int aloneBytes;
    private final Writer records = new Writer();
    private int count;
    private int qos;
    private long expiresAt;

    /** Format 1 gathered messages of any size. */
    public RangeBuilder(boolean format1, Consumer<MessageRange> sink) {
        aloneBytes = format1 ? Integer.MAX_VALUE : ALONE_BYTES;
        this.sink = sink;
    }

    public void add(MessageView message) {
        if (message.recordSize() >= aloneBytes) {
            flush();
            sink.accept(MessageRange.of(message));
            return;
        }
        if (message.qos() != qos || message.expiresAt() != expiresAt) {
            flush();
            qos = message.qos();
            expiresAt = message.expiresAt();
        }
        int at = records.reserve(message.recordSize());
        message.writeRecord(records.data(), at);
        count++;
    }

    /** Returns how many messages have not been passed to the sink yet. */
    public int count() {
        return count;
    }

    /** Returns their size. */
    public int size() {
        return records.size();
    }

    public void flush() {
        if (count > 0) {
            sink.accept(new MessageRange(
                    0, count, qos, expiresAt, DeliveryOptions.UNCHANGED, null, records.toBytes(), 0, records.size()));
            records.clear();
            count = 0;
        }
    }
}
