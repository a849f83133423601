package dev.nightjar.queue;

import dev.nightjar.wire.PacketIds;
import dev.nightjar.wire.Reader;
import dev.nightjar.wire.Writer;

/**
 * How far a queue's deliveries have come. A durable session's packet ids follow from its sequence numbers, so this is
 * all that it needs to resume.
 */
public final class Progress {
    /** The mark of a new queue. */
    public static final long FIRST_MARK = PacketIds.COUNT;

    private static final long MARK_STEP = 1 << 14;

    private long head;
    private long sent;
    private long mark = FIRST_MARK;
    private SequenceSet settled = new SequenceSet();
    private SequenceSet received = new SequenceSet();

    /** Returns the oldest message that is not settled. */
    public long head() {
        return head;
    }

    /** Returns the number below which messages may have been sent on an earlier connection. */
    public long sent() {
        return sent;
    }

    /** Returns the number at which sending stops, because its packet id may still be in use after a crash. */
    public long mark() {
        return mark;
    }

    /** Returns the messages past the head that are done with. */
    public SequenceSet settled() {
        return settled;
    }

    /** Returns the QoS 2 messages for which PUBREC has come and PUBCOMP has not. */
    public SequenceSet received() {
        return received;
    }

    void settle(long start, long stop) {
        received.remove(start, stop);
        settled.add(Math.max(start, head), Math.max(stop, head));
        long oldHead = head;
        head = settled.firstAbsent(head);
        settled.remove(oldHead, head);
    }

    /** Takes effect in memory, and is stored with the queue's next change. */
    public void sentUpTo(long number) {
        sent = Math.max(sent, number);
    }

    /** Moves the mark in steps, since each move costs a sync. */
    boolean advanceMark() {
        boolean due = head + PacketIds.COUNT - mark >= MARK_STEP;
        if (due) {
            mark = head + PacketIds.COUNT;
        }
        return due;
    }

    /** Counts the messages from {@code start} to before {@code stop} that are not settled. */
    long countOpen(long start, long stop) {
        long from = Math.max(start, head);
        return from >= stop ? 0 : stop - from - settled.count(from, stop);
    }

    public Progress copy() {
        var out = new Writer();
        write(out);
        return read(Reader.of(out.toBytes()));
    }

    void write(Writer out) {
        out.i64(head).i64(sent).i64(mark);
        settled.write(out);
        received.write(out);
    }

    static Progress read(Reader in) {
        var progress = new Progress();
        progress.head = in.i64();
        progress.sent = in.i64();
        progress.mark = in.i64();
        progress.settled = SequenceSet.read(in);
        progress.received = SequenceSet.read(in);
        return progress;
    }
}
