package dev.nightjar.internal.delivery;

import dev.nightjar.admin.Fate;
import dev.nightjar.admin.QueuedMessage;
import dev.nightjar.api.Discard;
import dev.nightjar.api.ReasonCode;
import dev.nightjar.internal.loop.Connection;
import dev.nightjar.internal.loop.Ending;
import dev.nightjar.internal.loop.EventLoop;
import dev.nightjar.internal.observe.SessionObserver;
import dev.nightjar.mqtt.codec.DeliveryOptions;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.codec.Messages;
import dev.nightjar.mqtt.io.MemoryBudget;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.function.Predicate;

/** The messages that wait in memory for a slow client. At the limit, QoS 0 messages are shed, and any other ends the session. */
final class Backlog {
    private static final int ENTRY_BYTES = 56;
    private static final int LISTED_MESSAGES = 1000;
    private static final int LISTED_BYTES = 1 << 20;

    /** A message, and the position in the session's queue that must be reached before its turn. */
    private record Waiting(byte[] record, DeliveryOptions options, int qos, long follows) {}

    private final EventLoop loop;
    private final MemoryBudget memory;
    private final MessageView scratch;
    private final long limitBytes;
    private final Connection connection;
    private final Outlet outlet;
    private final SessionObserver observer;
    private final LagWatch lag;
    private ArrayDeque<Waiting> messages = new ArrayDeque<>(0);
    private long bytes;

    /** How many messages have left the front. */
    private long taken;

    Backlog(DeliveryServices services, Connection connection, Outlet outlet, SessionObserver observer, LagWatch lag) {
        this.connection = connection;
        this.outlet = outlet;
        this.observer = observer;
        this.lag = lag;
        loop = services.loop();
        memory = services.memory();
        scratch = services.scratch();
        limitBytes = services.backlogLimitBytes();
    }

    /** Keeps a message, if there is room for it. */
    void add(MessageView message, DeliveryOptions options, int qos, long follows) {
        if (qos == 0 && (bytes >= limitBytes || (lag.isStalled() && memory.isTight()))) {
            observer.onDiscarded(message, Discard.SHED, () -> "the client is too far behind for QoS 0");
            return;
        }
        if (bytes >= limitBytes) {
            observer.onDiscarded(
                    message, Discard.SESSION_ENDED, () -> "the client fell too far behind, and was disconnected");
            connection.end(
                    Ending.byBroker(ReasonCode.QUOTA_EXCEEDED, "it fell more than " + limitBytes + " bytes behind"));
            return;
        }
        observer.onStep(message, Fate.QUEUED, () -> "in memory, until the client has room");
        byte[] record = message.record();
        messages.add(new Waiting(record, options, qos, follows));
        bytes += ENTRY_BYTES + record.length;
        memory.add(ENTRY_BYTES);
        memory.hold(record);
        lag.grewTo(bytes);
    }

    long nextFollows() {
        return messages.element().follows;
    }

    /** Sends or discards the oldest message, and tells whether there was room to. */
    boolean sendNext() {
        Waiting next = messages.element();
        scratch.read(next.record, 0);
        if (scratch.expiresAt() < loop.nowMillis()) {
            observer.onDiscarded(scratch, Discard.EXPIRED, () -> "while it waited"); // [MQTT-3.3.2-5]
        } else if (!outlet.sendOrDiscard(scratch, null, next.options, next.qos)) {
            return false;
        }
        release(messages.remove());
        taken++;
        lag.shrankTo(bytes);
        return true;
    }

    /** Called when the client has room and nothing waits, which may be because it was shed. */
    void onCaughtUp() {
        lag.shrankTo(0);
    }

    private void release(Waiting message) {
        bytes -= ENTRY_BYTES + message.record.length;
        memory.add(-ENTRY_BYTES);
        memory.release(message.record);
    }

    void shedQos0() {
        discardIf(message -> message.qos == 0, Discard.SHED, "the broker is short of memory");
    }

    void close() {
        discardIf(message -> true, Discard.SESSION_ENDED, "the client left before its turn");
    }

    private void discardIf(Predicate<Waiting> unwanted, Discard cause, String detail) {
        ArrayDeque<Waiting> all = messages;
        messages = new ArrayDeque<>(0);
        var view = new MessageView();
        for (Waiting message : all) {
            if (unwanted.test(message)) {
                release(message);
                view.read(message.record, 0);
                observer.onDiscarded(view, cause, () -> detail);
            } else {
                messages.add(message);
            }
        }
        lag.wasShedTo(bytes);
    }

    int size() {
        return messages.size();
    }

    boolean isEmpty() {
        return messages.isEmpty();
    }

    long bytes() {
        return bytes;
    }

    /** Lists some of the waiting messages, from a position on. */
    List<QueuedMessage> list(long from) {
        long bytesLeft = LISTED_BYTES;
        var listed = new ArrayList<QueuedMessage>();
        long position = QueuedMessage.FIRST_IN_MEMORY + taken;
        for (Iterator<Waiting> rest = messages.iterator();
                rest.hasNext() && listed.size() < LISTED_MESSAGES && bytesLeft > 0;
                position++) {
            byte[] record = rest.next().record;
            if (position >= from) {
                bytesLeft -= record.length;
                listed.add(new QueuedMessage(position, Messages.from(MessageView.of(record), loop.nowMillis())));
            }
        }
        return listed;
    }
}
