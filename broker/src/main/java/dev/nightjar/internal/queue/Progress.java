package dev.nightjar.internal.queue;

import dev.nightjar.mqtt.codec.PacketIds;
import dev.nightjar.mqtt.codec.Reader;
import dev.nightjar.mqtt.codec.Writer;

/**
 * How far a queue's deliveries have come. A durable session's packet ids follow from its sequence numbers, so this is
 * all that it needs to resume.
 */
public final class Progress {
    /** The send limit of a new queue. */
    public static final long FIRST_SEND_LIMIT = PacketIds.COUNT;

    private static final long SEND_LIMIT_STEP = 1 << 14;

    private long head;
    private long sent;
    private long sendLimit = FIRST_SEND_LIMIT;
    private SequenceSet acknowledged = new SequenceSet();
    private SequenceSet awaitingPubcomp = new SequenceSet();

    /** Returns the oldest unacknowledged message. */
    public long head() {
        return head;
    }

    /** Returns the number below which messages may have been sent on an earlier connection. */
    public long sent() {
        return sent;
    }

    /** Returns the number at which sending stops, because its packet id may still be in use after a crash. */
    public long sendLimit() {
        return sendLimit;
    }

    /** Returns the acknowledged messages past the head. */
    public SequenceSet acknowledged() {
        return acknowledged;
    }

    /** Returns the QoS 2 messages for which PUBREC has come and PUBCOMP has not. */
    public SequenceSet awaitingPubcomp() {
        return awaitingPubcomp;
    }

    void acknowledge(long start, long stop) {
        awaitingPubcomp.remove(start, stop);
        acknowledged.add(Math.max(start, head), Math.max(stop, head));
        long oldHead = head;
        head = acknowledged.firstAbsent(head);
        acknowledged.remove(oldHead, head);
    }

    /** Takes effect in memory, and is stored with the queue's next change. */
    public void sentUpTo(long number) {
        sent = Math.max(sent, number);
    }

    /** Moves the send limit in large steps, since each move costs a sync. */
    boolean advanceSendLimit() {
        boolean due = head + PacketIds.COUNT - sendLimit >= SEND_LIMIT_STEP;
        if (due) {
            sendLimit = head + PacketIds.COUNT;
        }
        return due;
    }

    /** Counts the unacknowledged messages from {@code start} to before {@code stop}. */
    long countUnacknowledged(long start, long stop) {
        long from = Math.max(start, head);
        return from >= stop ? 0 : stop - from - acknowledged.count(from, stop);
    }

    public Progress copy() {
        var out = new Writer();
        write(out);
        return read(Reader.of(out.toBytes()));
    }

    void write(Writer out) {
        out.i64(head).i64(sent).i64(sendLimit);
        acknowledged.write(out);
        awaitingPubcomp.write(out);
    }

    static Progress read(Reader in) {
        var progress = new Progress();
        progress.head = in.i64();
        progress.sent = in.i64();
        progress.sendLimit = in.i64();
        progress.acknowledged = SequenceSet.read(in);
        progress.awaitingPubcomp = SequenceSet.read(in);
        return progress;
    }
}
