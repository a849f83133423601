package dev.nightjar.internal.queue;

import dev.nightjar.mqtt.codec.DeliveryOptions;
import dev.nightjar.mqtt.codec.MessageView;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Consecutive messages with the same QoS, expiry and options. Their records lie in {@code data}, from {@code from} to
 * {@code to}.
 *
 * @param first the sequence number of the first message
 * @param qos the QoS at which they were published
 * @param assignment the shared group that assigned them, if one did
 */
public record MessageRange(
        long first,
        int count,
        int qos,
        long expiresAt,
        DeliveryOptions options,
        @Nullable SharedAssignment assignment,
        byte[] data,
        int from,
        int to) {

    /** Makes a range of one record. */
    public static MessageRange of(MessageView message) {
        byte[] record = message.record();
        return new MessageRange(
                0, 1, message.qos(), message.expiresAt(), DeliveryOptions.UNCHANGED, null, record, 0, record.length);
    }

    /** Returns the sequence number after the last message. */
    public long end() {
        return first + count;
    }

    public int size() {
        return to - from;
    }

    /** Returns the QoS at which the messages are delivered. */
    public int deliveryQos() {
        return Math.min(qos, options.qos());
    }

    MessageRange placed(long first, DeliveryOptions options, @Nullable SharedAssignment assignment) {
        return new MessageRange(first, count, qos, expiresAt, options, assignment, data, from, to);
    }

    MessageRange holding(byte[] data, int from, int to) {
        return new MessageRange(first, count, qos, expiresAt, options, assignment, data, from, to);
    }

    /** Returns the messages with sequence numbers from {@code start} to before {@code stop}. */
    public MessageRange slice(long start, long stop) {
        if (start == first && stop == end()) {
            return this;
        }
        int sliceFrom = skip(from, start - first);
        int sliceTo = stop == end() ? to : skip(sliceFrom, stop - start);
        return new MessageRange(
                start, (int) (stop - start), qos, expiresAt, options, assignment, data, sliceFrom, sliceTo);
    }

    /** Returns what follows a slice from the start of this range. */
    public MessageRange after(MessageRange front) {
        return new MessageRange(
                front.end(), count - front.count, qos, expiresAt, options, assignment, data, front.to, to);
    }

    /** Returns the sub-ranges of the messages that pass a test. */
    List<MessageRange> passing(Predicate<MessageView> test) {
        var parts = new ArrayList<MessageRange>();
        var message = new MessageView();
        int partFrom = from;
        int length = 0;
        for (int i = 0, at = from; i <= count; i++) {
            int next = i < count ? message.read(data, at) : at;
            if (i < count && test.test(message)) {
                length++;
            } else {
                if (length > 0) {
                    parts.add(new MessageRange(
                            first + i - length, length, qos, expiresAt, options, assignment, data, partFrom, at));
                }
                partFrom = next;
                length = 0;
            }
            at = next;
        }
        return parts;
    }

    private int skip(int at, long records) {
        var message = new MessageView();
        for (long i = 0; i < records; i++) {
            at = message.read(data, at);
        }
        return at;
    }
}
