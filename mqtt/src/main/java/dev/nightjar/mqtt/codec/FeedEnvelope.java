package dev.nightjar.mqtt.codec;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * When and from whom a message came. A feed queues each message inside another, whose payload is the envelope, the message's
 * place in the queue and its record.
 */
public record FeedEnvelope(
        long millis, String clientId, @Nullable String identity, Map<String, String> attributes) {
    /** A message taken out of its wrapping. */
    public record Opened(FeedEnvelope envelope, long position, MessageView message) {}

    /** Returns the records of the wrapped messages, which all have QoS 1. */
    public byte[] wrap(byte[] records, int from, int to, long firstPosition) {
        Writer payload = new Writer()
                .i64(millis)
                .string(clientId)
                .optionalString(identity)
                .strings(attributes);
        int headerSize = payload.size();
        var out = new Writer(2 * (to - from));
        var message = new MessageView();
        for (long position = firstPosition; from < to; position++) {
            int next = message.read(records, from);
            payload.truncate(headerSize);
            message.data =
                    payload.i64(position).bytes(records, from, next - from).data();
            message.propertiesAt = 0;
            message.payloadAt = 0;
            message.end = payload.size();
            message.qos = 1;
            int at = out.reserve(message.recordSize());
            message.writeRecord(out.data(), at);
            from = next;
        }
        return out.toBytes();
    }

    public static Opened open(MessageView wrapped) {
        var in = new Reader().over(wrapped.data, wrapped.payloadAt, wrapped.end);
        var envelope = new FeedEnvelope(in.i64(), in.text(), in.optionalText(), in.strings());
        return new Opened(envelope, in.i64(), MessageView.of(in.rest()));
    }
}
