package dev.nightjar.internal.delivery;

import static java.util.Objects.requireNonNull;

import dev.nightjar.admin.Fate;
import dev.nightjar.admin.QueuedMessage;
import dev.nightjar.api.Discard;
import dev.nightjar.api.ReasonCode;
import dev.nightjar.internal.loop.Connection;
import dev.nightjar.internal.loop.ReplyQueue;
import dev.nightjar.internal.observe.SessionObserver;
import dev.nightjar.internal.origin.Origin;
import dev.nightjar.internal.permissions.Permissions;
import dev.nightjar.internal.publish.LiveSubscriber;
import dev.nightjar.internal.queue.Progress;
import dev.nightjar.internal.queue.SequenceSet;
import dev.nightjar.internal.state.Command;
import dev.nightjar.internal.state.Effect;
import dev.nightjar.mqtt.codec.Ack;
import dev.nightjar.mqtt.codec.DeliveryOptions;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.codec.PacketType;
import dev.nightjar.mqtt.session.InFlight;
import dev.nightjar.mqtt.topic.Topic;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What goes to one session's client, in order. A message is sent at once if nothing waits before it. Otherwise it joins the backlog,
 * which is merged with the session's queue by time of arrival.
 */
public final class Outbox extends LiveSubscriber implements Outlet {
    private final DeliveryServices services;
    private final Connection connection;
    private final Origin origin;
    private final MessageReceiver receiver;
    private final SessionObserver observer;
    private final boolean durable;
    private final int maximumQos;
    private final InFlight inFlight;

    /** Null if the client may receive everything. */
    private final @Nullable Permissions permissions;

    private int receiveMaximum;
    private @Nullable Backlog backlog;
    private @Nullable QueueCursor cursor;

    /** Whether a new message must wait its turn. */
    private boolean behind;

    private boolean closed;

    public Outbox(
            DeliveryServices services,
            Connection connection,
            Origin origin,
            MessageReceiver receiver,
            Permissions permissions,
            SessionObserver observer,
            boolean durable) {
        this.services = services;
        this.connection = connection;
        this.origin = origin;
        this.receiver = receiver;
        this.observer = observer;
        this.durable = durable;
        this.permissions = permissions.isRestricted() ? permissions : null;
        maximumQos = receiver.maximumQos();
        inFlight = new InFlight(services.memory(), durable);
    }

    @Override
    public String clientId() {
        return origin.clientId();
    }

    @Override
    public void deliver(MessageView message, Topic topic, DeliveryOptions options, boolean logged) {
        int qos = Math.min(message.qos(), options.qos());
        if (durable && qos > 0) {
            if (logged) {
                return; // It comes from the session's queue.
            }
            qos = 0; // It was published while the subscription, if there was one, had QoS 0.
        }
        if ((behind || !sendOrDiscard(message, topic, options, qos)) && !closed) {
            addToBacklog(message, topic, options, qos);
        }
    }

    @Override
    public boolean sendOrDiscard(MessageView message, @Nullable Topic topic, DeliveryOptions options, int qos) {
        Attempt attempt = send(message, topic, options, qos, InFlight.NOT_QUEUED, false);
        Discard cause = attempt.withheldBecause();
        if (cause != null) {
            observer.onDiscarded(cause);
        }
        return attempt != Attempt.NO_ROOM;
    }

    @Override
    public Attempt send(
            MessageView message,
            @Nullable Topic topic,
            DeliveryOptions options,
            int wantedQos,
            long position,
            boolean duplicate) {
        if (!receiver.hasRoom() || (wantedQos > 0 && inFlight.size() >= receiveMaximum)) { // [MQTT-3.3.4-9]
            return Attempt.NO_ROOM;
        }
        if (permissions != null && !mayReceive(permissions, message, topic)) {
            return Attempt.DENIED;
        }
        int qos = Math.min(wantedQos, maximumQos);
        int packetId = qos == 0 ? 0 : inFlight.nextPacketId(position);
        MessageReceiver.Result result = receiver.send(message, options, qos, packetId, duplicate && qos > 0, position);
        if (result != MessageReceiver.Result.SENT) {
            return notSent(message, result);
        }
        observer.onDelivered(message, qos, packetId, duplicate);
        if (qos == 0) {
            return Attempt.SENT_AT_QOS_0;
        }
        inFlight.open(qos, position);
        return Attempt.AWAITING_ACK;
    }

    /** Without a topic, the message's own is split here. */
    private boolean mayReceive(Permissions rules, MessageView message, @Nullable Topic known) {
        Topic topic = known != null ? known : services.scratchTopic();
        if (known == null) {
            topic.set(message);
        }
        boolean allowed = rules.mayReceive(topic);
        if (!allowed) {
            observer.onStep(message, Fate.NOT_AUTHORIZED, () -> rules.whyNotReceive(topic));
        }
        return allowed;
    }

    private Attempt notSent(MessageView message, MessageReceiver.Result result) {
        if (result == MessageReceiver.Result.TOO_LARGE) {
            observer.onStep(message, Fate.TOO_LARGE, () -> "it exceeds the client's Maximum Packet Size");
            return Attempt.TOO_LARGE;
        }
        if (result == MessageReceiver.Result.UNMAPPED) {
            observer.onStep(message, Fate.NOT_AUTHORIZED, () -> "no topic rule covers it");
            return Attempt.DENIED;
        }
        observer.onStep(message, Fate.REFUSED, () -> "it is refused there, and becomes a dead letter");
        return Attempt.DEAD_LETTERED;
    }

    @Override
    public boolean hasRoom() {
        return receiver.hasRoom();
    }

    private void addToBacklog(MessageView message, Topic topic, DeliveryOptions options, int qos) {
        // Checked now already, or the client could slow publishers whose messages it may not receive.
        if (permissions != null && !mayReceive(permissions, message, topic)) {
            observer.onDiscarded(Discard.NOT_AUTHORIZED);
            return;
        }
        if (backlog == null) {
            backlog = new Backlog(services, connection, this, observer, new LagWatch(services, origin, this, receiver));
        }
        behind = true;
        backlog.add(message, options, qos, queuedUpTo());
        services.connections().reclaimMemory();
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
                if (backlog != null && receiver.hasRoom()) {
                    backlog.onCaughtUp();
                }
                behind = false;
                return;
            } else if (!requireNonNull(backlog).sendNext()) {
                return;
            }
        }
    }

    /** Handles a PUBACK, PUBREC or PUBCOMP. */
    public void onAck(int ack) {
        long number = find(ack);
        if (number != InFlight.UNKNOWN) {
            observer.onAcknowledged(ack);
        }
        if (Ack.type(ack) == PacketType.PUBREC && !Ack.isFailure(ack)) {
            onPubrec(Ack.packetId(ack), number);
        } else if (number != InFlight.UNKNOWN) {
            long position = inFlight.close(number);
            if (position != InFlight.NOT_QUEUED) {
                requireNonNull(cursor).acknowledge(position, position + 1);
            }
            if (behind) {
                connection.markBusy();
            }
        }
    }

    /** Returns the number of the delivery that an ack is for, or {@link InFlight#UNKNOWN}. In a durable session, that is its queue position. */
    public long find(int ack) {
        return inFlight.find(Ack.packetId(ack), Ack.type(ack));
    }

    /** Ends a refused delivery, and leaves its message in the queue, from which the caller has it moved to the dead letters. */
    public void onDeadLettered(int ack) {
        observer.onAcknowledged(ack);
        inFlight.close(find(ack));
        connection.markBusy();
    }

    private void onPubrec(int packetId, long number) {
        ReplyQueue replies = connection.replies();
        if (number != InFlight.UNKNOWN && inFlight.received(number) && durable) {
            // The PUBREL waits for this commit, so that the PUBLISH is never sent again after it [MQTT-4.3.3-6].
            replies.extend(
                            Command.PubrecReceived.class,
                            origin,
                            own -> new Command.PubrecReceived(own, new SequenceSet()))
                    .numbers()
                    .add(number, number + 1);
        }
        replies.send(Ack.of(
                PacketType.PUBREL,
                packetId,
                number == InFlight.UNKNOWN ? ReasonCode.PACKET_IDENTIFIER_NOT_FOUND : ReasonCode.SUCCESS));
    }

    /** Continues the open exchanges of an earlier connection under their packet ids [MQTT-4.4.0-1]. */
    public void resume(Progress progress, long tail) {
        if (tail == 0) {
            return;
        }
        for (long number = progress.head(); number < progress.sent(); number++) {
            if (!progress.acknowledged().contains(number)) {
                boolean awaitsPubcomp = progress.awaitingPubcomp().contains(number);
                int packetId = inFlight.restore(number, awaitsPubcomp);
                if (awaitsPubcomp) {
                    connection.replies().send(Ack.of(PacketType.PUBREL, packetId, ReasonCode.SUCCESS));
                }
            }
        }
        cursor = newCursor(progress, tail);
        behind = true;
        connection.markBusy();
    }

    private QueueCursor newCursor(Progress progress, long tail) {
        return new QueueCursor(services, connection, origin, this, observer, inFlight, progress, tail);
    }

    public void onQueueEffect(Effect.OnConnection effect) {
        if (cursor == null) {
            cursor = newCursor(new Progress(), 0);
        }
        switch (effect) {
            case Effect.Appended appended -> cursor.onAppended(appended.range());
            case Effect.PageRead read -> cursor.onPageRead(read.page());
            case Effect.SendLimitMoved moved -> cursor.setSendLimit(moved.sendLimit());
            default -> {}
        }
        behind = true;
        catchUp();
    }

    public void endTurn() {
        if (behind) {
            catchUp();
        }
        if (cursor != null) {
            cursor.submitAcknowledged();
        }
    }

    /** Sets how many QoS 1 and 2 deliveries may be in flight. */
    public void setReceiveMaximum(int deliveries) {
        receiveMaximum = deliveries;
        connection.markBusy();
    }

    public int inFlightCount() {
        return inFlight.size();
    }

    public int backlogSize() {
        return backlog == null ? 0 : backlog.size();
    }

    public List<QueuedMessage> listBacklog(long from) {
        return backlog == null ? List.of() : backlog.list(from);
    }

    /** Returns the position of the oldest QoS 2 delivery in flight or, if there is none, {@link #sentUpTo()}. */
    public long oldestInFlightAtQos2() {
        return inFlight.oldestAtQos2(sentUpTo());
    }

    /** Returns the position in the session's queue of the next message to send. */
    public long sentUpTo() {
        return cursor == null ? 0 : cursor.position();
    }

    /** Returns the position after the last message of the session's queue. */
    public long queuedUpTo() {
        return cursor == null ? 0 : cursor.tail();
    }

    public long heldBytes() {
        return inFlight.bytes() + (backlog == null ? 0 : backlog.bytes()) + (cursor == null ? 0 : cursor.cachedBytes());
    }

    /** Frees the memory that can go without a gap at QoS 1 or 2. */
    public void shed() {
        if (cursor != null) {
            cursor.dropCache();
        }
        if (backlog != null) {
            backlog.shedQos0();
        }
        connection.markBusy();
    }

    /** Stops delivering, and returns how far the session's queue has been sent. */
    public long close() {
        closed = true;
        behind = true;
        inFlight.release();
        if (backlog != null) {
            backlog.close();
        }
        return cursor == null ? 0 : cursor.close();
    }
}
