package dev.nightjar.internal.session;

import dev.nightjar.admin.Fate;
import dev.nightjar.admin.QueuedMessage;
import dev.nightjar.api.Discard;
import dev.nightjar.api.Limit;
import dev.nightjar.api.ReasonCode;
import dev.nightjar.mqtt.codec.DeliveryOptions;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.codec.Messages;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;

/** The messages that wait in memory for a slow client. At the limit, QoS 0 is shed and anything else ends the session. */
final class Backlog {
    private static final int ENTRY_BYTES = 56;
    private static final int LISTED_MESSAGES = 1000;
    private static final int LISTED_BYTES = 1 << 20;

    /** A message, and the position in the session's queue that must be reached before its turn. */
    private record Waiting(byte[] record, DeliveryOptions options, int qos, long follows) {}

    private final Outbox outbox;
    private final Connection connection;
    private final Loop loop;
    private final long limitBytes;
    private ArrayDeque<Waiting> messages = new ArrayDeque<>(0);
    private long bytes;

    private final LagWatch lag;

    /** How many messages have left the front. */
    private long taken;

    Backlog(Outbox outbox, Session session) {
        this.outbox = outbox;
        connection = session.connection;
        loop = connection.loop;
        limitBytes = loop.engine.settings.limit(Limit.BACKLOG_BYTES_PER_CLIENT);
        lag = new LagWatch(outbox, session, limitBytes);
    }

    /** Keeps a message if it may. */
    void add(MessageView message, DeliveryOptions options, int qos, long follows) {
        if (qos == 0 && (bytes >= limitBytes || (outbox.isStalled() && loop.memory.isTight()))) {
            outbox.discard(Discard.SHED, 1);
            outbox.note(message, Fate.SHED, () -> "the client is too far behind for QoS 0");
            return;
        }
        if (bytes >= limitBytes) {
            outbox.discard(Discard.SESSION_ENDED, 1);
            outbox.note(message, Fate.SESSION_ENDED, () -> "the client fell too far behind, and was disconnected");
            connection.end(
                    Ending.byBroker(ReasonCode.QUOTA_EXCEEDED, "it fell more than " + limitBytes + " bytes behind"));
            return;
        }
        outbox.note(message, Fate.QUEUED, () -> "in memory, until the client has room");
        byte[] record = message.record();
        messages.add(new Waiting(record, options, qos, follows));
        bytes += ENTRY_BYTES + record.length;
        loop.memory.add(ENTRY_BYTES);
        loop.memory.hold(record);
        lag.grewTo(bytes);
    }

    long nextFollows() {
        return messages.element().follows;
    }

    /** Sends or discards the oldest message, and tells whether there was room to. */
    boolean sendNext() {
        Waiting next = messages.element();
        MessageView message = loop.outgoing;
        message.read(next.record, 0);
        if (message.expiresAt() < loop.nowMillis) {
            outbox.discard(Discard.EXPIRED, 1); // [MQTT-3.3.2-5]
            outbox.note(message, Fate.EXPIRED, () -> "while it waited");
        } else if (!outbox.sendOrDiscard(message, null, next.options, next.qos)) {
            return false;
        }
        release(messages.remove());
        taken++;
        lag.shrankTo(bytes);
        return true;
    }

    /** Hears that the client has taken everything, which may be because it was shed. */
    void caughtUp() {
        lag.shrankTo(0);
    }

    private void release(Waiting message) {
        bytes -= ENTRY_BYTES + message.record.length;
        loop.memory.add(-ENTRY_BYTES);
        loop.memory.release(message.record);
    }

    private void note(Waiting message, Fate fate, String detail) {
        if (loop.tracer != null) {
            outbox.note(MessageView.of(message.record), fate, () -> detail);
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
        lag.wasShedTo(bytes);
    }

    void close() {
        if (!messages.isEmpty()) {
            outbox.discard(Discard.SESSION_ENDED, messages.size());
        }
        messages.forEach(message -> note(message, Fate.SESSION_ENDED, "the client left before its turn"));
        messages.forEach(this::release);
        messages = new ArrayDeque<>(0);
        lag.wasShedTo(0);
    }

    int size() {
        return messages.size();
    }

    boolean isEmpty() {
        return messages.isEmpty();
    }

    /** Lists some of the waiting messages, from a position on. */
    List<QueuedMessage> list(long from) {
        long mostBytes = LISTED_BYTES;
        var listed = new ArrayList<QueuedMessage>();
        long position = QueuedMessage.FIRST_IN_MEMORY + taken;
        for (Iterator<Waiting> rest = messages.iterator();
                rest.hasNext() && listed.size() < LISTED_MESSAGES && mostBytes > 0;
                position++) {
            byte[] record = rest.next().record;
            if (position >= from) {
                mostBytes -= record.length;
                listed.add(new QueuedMessage(position, Messages.from(MessageView.of(record), loop.nowMillis)));
            }
        }
        return listed;
    }

    long bytes() {
        return bytes;
    }
}
