package dev.nightjar.session;

import dev.nightjar.admin.Fate;
import dev.nightjar.api.Discard;
import dev.nightjar.api.Limit;
import dev.nightjar.api.ReasonCode;
import dev.nightjar.wire.Grant;
import dev.nightjar.wire.Publication;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/**
 * The messages that wait in memory for a slow client. While it works them off, their publishers are slowed, so that
 * bursts pass. If it does not, they are let go after one pause, and at the limit QoS 0 is shed and anything else ends
 * the session.
 */
final class Backlog {
    private static final int ENTRY_BYTES = 56;
    private static final long SLOWING_BYTES = 2 << 20;
    private static final long SLOWING_BYTES_WHEN_TIGHT = 32 << 10;
    /** With the tick that notices it, a pause without progress lasts at most 500 ms. */
    private static final long PATIENCE_MILLIS = 500 - 2 * Loop.TICK_MILLIS;
    /** What a client must take within that time to keep publishers waiting. */
    private static final long PROGRESS_BYTES = 32 << 10;

    /** A message, and the position in the session's queue that must be reached before its turn. */
    private record Waiting(byte[] record, Grant grant, int qos, long follows) {}

    private final Outbox outbox;
    private final Connection connection;
    private final Loop loop;
    private final long limitBytes;
    private ArrayDeque<Waiting> messages = new ArrayDeque<>(0);
    private long bytes;

    private long reliefBytes;
    private @Nullable Signal relief;
    private Timers.@Nullable Timer patience;
    private boolean stalled;

    Backlog(Outbox outbox, Connection connection) {
        this.outbox = outbox;
        this.connection = connection;
        loop = connection.loop;
        limitBytes = loop.engine.settings.limit(Limit.BACKLOG_BYTES_PER_CLIENT);
    }

    /** Keeps a message if it may, and returns what its publisher should wait for. */
    @Nullable
    Signal add(Publication message, Grant grant, int qos, long follows) {
        if (qos == 0 && (bytes >= limitBytes || (stalled && loop.memory.isTight()))) {
            outbox.discard(Discard.SHED, 1);
            outbox.note(message, Fate.SHED, () -> "the client is too far behind for QoS 0");
            return relief;
        }
        if (bytes >= limitBytes) {
            outbox.discard(Discard.SESSION_ENDED, 1);
            outbox.note(message, Fate.SESSION_ENDED, () -> "the client fell too far behind, and was disconnected");
            connection.end(
                    Ending.byBroker(ReasonCode.QUOTA_EXCEEDED, "it fell more than " + limitBytes + " bytes behind"));
            return null;
        }
        outbox.note(message, Fate.QUEUED, () -> "in memory, until the client has room");
        byte[] record = message.record();
        messages.add(new Waiting(record, grant, qos, follows));
        bytes += ENTRY_BYTES + record.length;
        loop.memory.add(ENTRY_BYTES);
        loop.memory.hold(record);
        long slowingBytes = Math.min(limitBytes / 2, loop.memory.isTight() ? SLOWING_BYTES_WHEN_TIGHT : SLOWING_BYTES);
        if (relief == null && !stalled && bytes > slowingBytes) {
            relief = new Signal();
            reliefBytes = slowingBytes / 2;
            awaitProgress();
        }
        return relief;
    }

    private void awaitProgress() {
        long wanted = connection.output.sentBytes() + PROGRESS_BYTES;
        patience = loop.timers.at(loop.steadyMillis + PATIENCE_MILLIS, () -> {
            if (!messages.isEmpty() && connection.output.sentBytes() >= wanted) {
                awaitProgress();
            } else {
                stalled = true;
                relieve();
            }
        });
    }

    private void relieve() {
        if (relief != null) {
            loop.timers.cancel(patience);
            relief.fire();
            relief = null;
        }
    }

    long nextFollows() {
        return messages.element().follows;
    }

    /** Sends or discards the oldest message, and tells whether there was room to. */
    boolean sendNext() {
        Waiting next = messages.element();
        Publication message = loop.outgoing;
        message.read(next.record, 0);
        if (message.expiresAt() < loop.nowMillis) {
            outbox.discard(Discard.EXPIRED, 1); // [MQTT-3.3.2-5]
            outbox.note(message, Fate.EXPIRED, () -> "while it waited");
        } else if (!outbox.sendOrDiscard(message, null, next.grant, next.qos)) {
            return false;
        }
        release(messages.remove());
        if (bytes <= reliefBytes) {
            stalled = false;
            relieve();
        }
        return true;
    }

    /** Hears that the client has taken everything, which may be because it was shed. */
    void caughtUp() {
        stalled = false;
    }

    private void release(Waiting message) {
        bytes -= ENTRY_BYTES + message.record.length;
        loop.memory.add(-ENTRY_BYTES);
        loop.memory.release(message.record);
    }

    private void note(Waiting message, Fate fate, String detail) {
        if (loop.tracer != null) {
            outbox.note(Publication.of(message.record), fate, () -> detail);
        }
    }

    void shedQos0() {
        ArrayDeque<Waiting> all = messages;
        messages = new ArrayDeque<>(0);
        for (Waiting message : all) {
            if (message.qos > 0) {
                messages.add(message);
            } else {
                release(message);
                outbox.discard(Discard.SHED, 1);
                note(message, Fate.SHED, "the broker is short of memory");
            }
        }
        if (bytes <= reliefBytes) {
            relieve();
        }
    }

    void close() {
        if (!messages.isEmpty()) {
            outbox.discard(Discard.SESSION_ENDED, messages.size());
        }
        messages.forEach(message -> note(message, Fate.SESSION_ENDED, "the client left before its turn"));
        messages.forEach(this::release);
        messages = new ArrayDeque<>(0);
        relieve();
    }

    int size() {
        return messages.size();
    }

    boolean isEmpty() {
        return messages.isEmpty();
    }

    boolean isStalled() {
        return stalled;
    }

    long bytes() {
        return bytes;
    }
}
