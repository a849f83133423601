package dev.nightjar.queue;

import dev.nightjar.wire.Grant;
import dev.nightjar.wire.Publication;
import dev.nightjar.wire.Writer;
import java.util.function.Consumer;

/** Gathers messages into runs, each as long as they are treated alike. */
public final class RunBuilder {
    /** A message of this size makes a run by itself, so that it is copied once and can be sent from the run's array. */
    private static final int ALONE_BYTES = 32 << 10;

    private final Consumer<Run> taker;
    private final int aloneBytes;
    private final Writer records = new Writer();
    private int count;
    private int qos;
    private long expiresAt;

    /** Format 1 gathered messages of any size. */
    public RunBuilder(boolean format1, Consumer<Run> taker) {
        aloneBytes = format1 ? Integer.MAX_VALUE : ALONE_BYTES;
        this.taker = taker;
    }

    public void add(Publication message) {
        if (message.recordSize() >= aloneBytes) {
            flush();
            taker.accept(Run.of(message));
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

    /** Returns how many messages have not been handed on yet. */
    public int count() {
        return count;
    }

    /** Returns their size. */
    public int size() {
        return records.size();
    }

    public void flush() {
        if (count > 0) {
            taker.accept(
                    new Run(0, count, qos, expiresAt, Grant.UNCHANGED, null, records.toBytes(), 0, records.size()));
            records.clear();
            count = 0;
        }
    }
}
