package dev.nightjar.queue;

import dev.nightjar.wire.Grant;
import dev.nightjar.wire.Publication;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Consecutive messages of a queue that are treated alike. Their records lie in {@code data}, from {@code from} to
 * {@code to}.
 *
 * @param first the sequence number of the first message
 * @param qos the QoS at which they were published
 * @param deal how they came from a shared group, if they did
 */
public record Run(
        long first,
        int count,
        int qos,
        long expiresAt,
        Grant grant,
        @Nullable Deal deal,
        byte[] data,
        int from,
        int to) {

    /** Makes a run of one record. */
    public static Run of(Publication message) {
        byte[] record = message.record();
        return new Run(0, 1, message.qos(), message.expiresAt(), Grant.UNCHANGED, null, record, 0, record.length);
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
        return Math.min(qos, grant.qos());
    }

    Run placed(long first, Grant grant, @Nullable Deal deal) {
        return new Run(first, count, qos, expiresAt, grant, deal, data, from, to);
    }

    Run holding(byte[] data, int from, int to) {
        return new Run(first, count, qos, expiresAt, grant, deal, data, from, to);
    }

    /** Returns the messages with sequence numbers from {@code start} to before {@code stop}. */
    public Run slice(long start, long stop) {
        if (start == first && stop == end()) {
            return this;
        }
        int sliceFrom = skip(from, start - first);
        int sliceTo = stop == end() ? to : skip(sliceFrom, stop - start);
        return new Run(start, (int) (stop - start), qos, expiresAt, grant, deal, data, sliceFrom, sliceTo);
    }

    /** Returns what follows a slice from the start of this run. */
    public Run after(Run front) {
        return new Run(front.end(), count - front.count, qos, expiresAt, grant, deal, data, front.to, to);
    }

    /** Returns the stretches of messages that pass a test. */
    List<Run> passing(Predicate<Publication> test) {
        var stretches = new ArrayList<Run>();
        var message = new Publication();
        int stretchFrom = from;
        int length = 0;
        for (int i = 0, at = from; i <= count; i++) {
            int next = i < count ? message.read(data, at) : at;
            if (i < count && test.test(message)) {
                length++;
            } else {
                if (length > 0) {
                    stretches.add(
                            new Run(first + i - length, length, qos, expiresAt, grant, deal, data, stretchFrom, at));
                }
                stretchFrom = next;
                length = 0;
            }
            at = next;
        }
        return stretches;
    }

    private int skip(int at, long records) {
        var message = new Publication();
        for (long i = 0; i < records; i++) {
            at = message.read(data, at);
        }
        return at;
    }
}
