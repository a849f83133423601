package dev.nightjar.internal.session;

import static java.util.Objects.requireNonNull;

import dev.nightjar.admin.Fate;
import dev.nightjar.admin.QueuedMessage;
import dev.nightjar.api.Discard;
import dev.nightjar.api.ReasonCode;
import dev.nightjar.internal.bridge.TopicMapper;
import dev.nightjar.internal.queue.Progress;
import dev.nightjar.internal.queue.SequenceSet;
import dev.nightjar.internal.state.Command;
import dev.nightjar.internal.state.Effect;
import dev.nightjar.mqtt.codec.Ack;
import dev.nightjar.mqtt.codec.DeliveryOptions;
import dev.nightjar.mqtt.codec.FixedHeader;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.codec.PacketType;
import dev.nightjar.mqtt.codec.PublishEncoder;
import dev.nightjar.mqtt.codec.Version;
import dev.nightjar.mqtt.io.PacketOutput;
import dev.nightjar.mqtt.session.InFlight;
import dev.nightjar.mqtt.topic.Lag;
import dev.nightjar.mqtt.topic.Recipient;
import dev.nightjar.mqtt.topic.Topic;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What goes to one client, in order. A message is written at once if nothing waits before it. Otherwise it joins the
 * backlog, which takes turns with the session's queue by time of arrival.
 */
final class Outbox extends Recipient {
    /** What became of an attempt to send. */
    enum Sent {
        NO_ROOM(null),
        AWAITING_ACK(null),
        SENT_AT_QOS_0(null),
        DENIED(Discard.NOT_AUTHORIZED),
        /** A bridge has left it to the state machine, to become a dead letter. */
        SET_ASIDE(null),
        TOO_LARGE(Discard.TOO_LARGE);

        /** Why the client cannot have the message, if it cannot. */
        final @Nullable Discard withheld;

        Sent(@Nullable Discard withheld) {
            this.withheld = withheld;
        }
    }

    private final Session session;
    private final Connection connection;
    private final Loop loop;
    private final PacketOutput output;
    private final Version version;
    private final boolean durable;
    private final @Nullable Permissions permissions;
    private final @Nullable TopicMapper crossing;
    private final @Nullable BridgeDuties duties;
    private int receiveMaximum;
    private final int maximumPacketSize;
    private final InFlight inFlight;
    private @Nullable Backlog backlog;
    private @Nullable QueueCursor cursor;
    private @Nullable OutboxTrace trace;
    /** Whether a new message must wait its turn. */
    private boolean behind;

    private boolean closed;
    private @Nullable Map<Discard, long[]> discards;

    Outbox(Session session, int receiveMaximum) {
        this.session = session;
        this.receiveMaximum = receiveMaximum;
        crossing = session.crossing;
        duties = session.duties;
        connection = session.connection;
        loop = session.loop;
        output = connection.output;
        version = session.version;
        durable = session.durable;
        permissions = session.permissions.isRestricted() ? session.permissions : null;
        maximumPacketSize = connection.peer.maximumPacketSize();
        inFlight = new InFlight(loop.memory, durable);
    }

    @Override
    public String clientId() {
        return session.origin.clientId();
    }

    /** Takes a message that matched. */
    void deliver(MessageView message, Topic topic, DeliveryOptions options, boolean logged) {
        int qos = Math.min(message.qos(), options.qos());
        if (durable && qos > 0) {
            if (logged) {
                return; // It comes from the session's queue.
            }
            qos = 0; // It was published while the subscription, if there was one, had QoS 0.
        }
        if ((behind || !sendOrDiscard(message, topic, options, qos)) && !closed) {
            holdBack(message, topic, options, qos);
        }
    }

    private void holdBack(MessageView message, Topic topic, DeliveryOptions options, int qos) {
        if (permissions != null && !permissions.mayReceive(topic)) {
            discard(Discard.NOT_AUTHORIZED, 1); // Now already, or it could slow publishers that it may not hear.
            note(message, Fate.NOT_AUTHORIZED, () -> session.permissions.whyNotReceive(topic));
            return;
        }
        if (backlog == null) {
            backlog = new Backlog(this, session);
        }
        behind = true;
        backlog.add(message, options, qos, cursor == null ? 0 : cursor.tail());
        loop.relieveMemory();
    }

    /** Is done with a message that is in no queue, unless there is no room for it yet. */
    boolean sendOrDiscard(MessageView message, @Nullable Topic topic, DeliveryOptions options, int qos) {
        Sent sent = send(message, topic, options, qos, InFlight.NOT_QUEUED, false);
        if (sent.withheld != null) {
            discard(sent.withheld, 1);
        }
        return sent != Sent.NO_ROOM;
    }

    /** Writes one PUBLISH. {@code position} is its place in the session's queue, if it has one. */
    Sent send(
            MessageView message,
            @Nullable Topic topic,
            DeliveryOptions options,
            int qos,
            long position,
            boolean duplicate) {
        Sent sent = attempt(message, topic, options, qos, position, duplicate);
        if (loop.tracer != null) {
            trace().sent(message, sent, qos, duplicate, inFlight.justOpened(position));
        }
        return sent;
    }

    /** Tells the running traces, if there are any. */
    void note(MessageView message, Fate fate, Supplier<String> detail) {
        if (loop.tracer != null) {
            trace().note(message, fate, detail);
        }
    }

    private OutboxTrace trace() {
        // A fresh one lets go of traces that have ended.
        if (trace == null || trace.tracer != loop.tracer) {
            trace = new OutboxTrace(session, requireNonNull(loop.tracer));
        }
        return trace;
    }

    private Sent attempt(
            MessageView message,
            @Nullable Topic topic,
            DeliveryOptions options,
            int qos,
            long position,
            boolean duplicate) {
        if (!output.hasRoom() || (qos > 0 && inFlight.size() >= receiveMaximum)) { // [MQTT-3.3.4-9]
            return Sent.NO_ROOM;
        }
        if (permissions != null && !permissions.mayReceive(topic != null ? topic : loop.topicOf(message))) {
            return Sent.DENIED;
        }
        if (crossing == null) {
            return write(message, options, qos, position, duplicate);
        }
        Sent sent = cross(crossing, message, options, qos, position, duplicate);
        crossing.left();
        return sent;
    }

    private Sent cross(
            TopicMapper way, MessageView message, DeliveryOptions options, int qos, long position, boolean duplicate) {
        MessageView leaving = way.leave(message);
        if (leaving == null) {
            return Sent.DENIED;
        }
        if (duties == null) {
            return write(leaving, options, qos, position, duplicate);
        }
        Sent sent = duties.refusals.letOut(leaving, options, qos, position, duplicate);
        if (message.retain() && (sent == Sent.AWAITING_ACK || sent == Sent.SENT_AT_QOS_0)) {
            duties.sentRetained(message, position);
        }
        return sent;
    }

    Sent write(MessageView message, DeliveryOptions options, int qos, long position, boolean duplicate) {
        int bodySize = PublishEncoder.bodySize(message, options, qos, version);
        if (FixedHeader.packetSize(bodySize) > maximumPacketSize) {
            return Sent.TOO_LARGE; // [MQTT-3.1.2-25]
        }
        int packetId = qos == 0 ? 0 : inFlight.open(qos, position);
        output.publish(
                message,
                options,
                PublishEncoder.firstByte(message, options, qos, duplicate),
                bodySize,
                packetId,
                version,
                loop.nowMillis);
        return qos == 0 ? Sent.SENT_AT_QOS_0 : Sent.AWAITING_ACK;
    }

    /** Sends what waits, for as long as the client has room. */
    private void catchUp() {
        while (true) {
            boolean hasBacklog = backlog != null && !backlog.isEmpty();
            if (cursor != null
                    && cursor.position() < (hasBacklog ? requireNonNull(backlog).nextFollows() : cursor.tail())) {
                if (!cursor.sendNext()) {
                    return;
                }
            } else if (!hasBacklog) {
                if (backlog != null && output.hasRoom()) {
                    backlog.caughtUp();
                }
                behind = false;
                return;
            } else if (!requireNonNull(backlog).sendNext()) {
                return;
            }
        }
    }

    /** Handles a PUBACK, PUBREC or PUBCOMP. */
    void onAck(int ack) {
        int type = Ack.type(ack);
        long number = inFlight.find(Ack.packetId(ack), type);
        if (trace != null && number != InFlight.UNKNOWN) {
            trace.acknowledged(ack);
        }
        if (duties != null && number != InFlight.UNKNOWN && duties.refusals.setAsideIfRefused(ack, number)) {
            inFlight.close(number);
            connection.markBusy();
            return;
        }
        if (type == PacketType.PUBREC && !Ack.isFailure(ack)) {
            onReceived(Ack.packetId(ack), number);
        } else if (number != InFlight.UNKNOWN) {
            long position = inFlight.close(number);
            if (position != InFlight.NOT_QUEUED) {
                requireNonNull(cursor).settle(position, position + 1);
            }
            if (behind) {
                connection.markBusy();
            }
        }
    }

    private void onReceived(int packetId, long number) {
        if (number != InFlight.UNKNOWN && inFlight.received(number) && durable) {
            // The PUBREL waits for this, so that the PUBLISH is never sent again after it [MQTT-4.3.3-6].
            Command.PubrecReceived received = connection.replies.extend(
                    Command.PubrecReceived.class,
                    session.origin,
                    origin -> new Command.PubrecReceived(origin, new SequenceSet()));
            received.numbers().add(number, number + 1);
        }
        connection.replies.send(Ack.of(
                PacketType.PUBREL,
                packetId,
                number == InFlight.UNKNOWN ? ReasonCode.PACKET_IDENTIFIER_NOT_FOUND : ReasonCode.SUCCESS));
    }

    /** Takes up the open exchanges of an earlier connection under their packet ids [MQTT-4.4.0-1]. */
    void resume(Progress progress, long tail) {
        if (tail > 0) {
            for (long number = progress.head(); number < progress.sent(); number++) {
                if (!progress.acknowledged().contains(number)) {
                    boolean awaitsPubcomp = progress.awaitingPubcomp().contains(number);
                    int packetId = inFlight.restore(number, awaitsPubcomp);
                    if (awaitsPubcomp) {
                        connection.replies.send(Ack.of(PacketType.PUBREL, packetId, ReasonCode.SUCCESS));
                    }
                }
            }
            cursor = new QueueCursor(session, this, inFlight, progress, tail);
            behind = true;
            connection.markBusy();
        }
    }

    void onQueueEffect(Effect.OnConnection effect) {
        if (cursor == null) {
            cursor = new QueueCursor(session, this, inFlight, new Progress(), 0);
        }
        if (effect instanceof Effect.Appended appended) {
            cursor.onAppended(appended.range());
        } else if (effect instanceof Effect.PageRead loaded) {
            cursor.onLoaded(loaded.page());
        } else if (effect instanceof Effect.SendLimitMoved marked) {
            cursor.onMarked(marked.sendLimit());
        }
        behind = true;
        catchUp();
    }

    /** Counts messages that this client's session gave up, or was not allowed to publish. */
    void discard(Discard cause, long count) {
        if (discards == null) {
            discards = new EnumMap<>(Discard.class);
            connection.markBusy();
        }
        discards.computeIfAbsent(cause, unused -> new long[1])[0] += count;
    }

    void endTurn() {
        if (behind) {
            catchUp();
        }
        report();
    }

    private void report() {
        if (cursor != null) {
            cursor.submitSettled();
        }
        if (discards != null) {
            discards.forEach((cause, count) -> loop.engine.discarded(clientId(), cause, count[0]));
            discards = null;
        }
    }

    void setWindow(int deliveries) {
        receiveMaximum = deliveries;
        connection.markBusy();
    }

    int inFlight() {
        return inFlight.size();
    }

    int backlogSize() {
        return backlog == null ? 0 : backlog.size();
    }

    List<QueuedMessage> listBacklog(long from) {
        return backlog == null ? List.of() : backlog.list(from);
    }

    long oldestOpenAtQos2(long otherwise) {
        return inFlight.oldestAtQos2(otherwise);
    }

    long sentUpTo() {
        return cursor == null ? 0 : cursor.position();
    }

    long queuedUpTo() {
        return cursor == null ? 0 : cursor.tail();
    }

    boolean isStalled() {
        return lag() == Lag.STALLED;
    }

    long heldBytes() {
        return inFlight.bytes() + (backlog == null ? 0 : backlog.bytes()) + (cursor == null ? 0 : cursor.cachedBytes());
    }

    /** Frees the memory that can go without a gap at QoS 1 or 2. */
    void shed() {
        if (cursor != null) {
            cursor.dropCache();
        }
        if (backlog != null) {
            backlog.shedQos0();
        }
        connection.markBusy();
    }

    /** Stops delivering, and returns how far the session's queue has been sent. */
    long close() {
        closed = true;
        behind = true;
        inFlight.release();
        if (backlog != null) {
            backlog.close();
        }
        report();
        return cursor == null ? 0 : cursor.close();
    }
}
