package dev.nightjar.internal.session;

import dev.nightjar.admin.ConnectionInfo;
import dev.nightjar.api.ReasonCode;
import dev.nightjar.internal.delivery.Outbox;
import dev.nightjar.internal.loop.Connection;
import dev.nightjar.internal.loop.Ending;
import dev.nightjar.internal.observe.SessionObserver;
import dev.nightjar.internal.origin.Origin;
import dev.nightjar.internal.permissions.Permissions;
import dev.nightjar.internal.publish.Inbound;
import dev.nightjar.internal.publish.PublishPolicy;
import dev.nightjar.internal.registry.StoredAccess;
import dev.nightjar.internal.state.Command;
import dev.nightjar.internal.state.Effect;
import dev.nightjar.mqtt.codec.Ack;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.codec.PacketType;
import dev.nightjar.mqtt.codec.Subscription;
import dev.nightjar.mqtt.topic.Lag;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * An open session, as its user sees it: it publishes, subscribes, receives and acknowledges. Sockets, bridges, feeds and in-process
 * clients all use this class. Every method must be called on the session's event loop.
 *
 * <p>A method that returns false has paused the connection, and must be called again when that resumes.
 */
public final class Session implements Connection.Attachment {
    /** What a user asks for. */
    public record Request(Command.OpenSession command, Permissions permissions, PublishPolicy policy) {}

    private final SessionServices services;
    private final Connection connection;
    private final Origin origin;
    private final Permissions permissions;
    private final SessionClient client;
    private final SessionObserver observer;
    private final Inbound inbound;
    private final Outbox outbox;
    private final Subscriptions subscriptions;
    private long newExpirySeconds = -1;

    private Session(
            SessionServices services,
            Connection connection,
            Request request,
            SessionClient client,
            Effect.SessionOpened opened) {
        this.services = services;
        this.connection = connection;
        this.client = client;
        origin = request.command.origin();
        permissions = request.permissions;
        observer = new SessionObserver(services.observer(), origin);
        inbound = new Inbound(services.publish(), connection, origin, permissions, observer, request.policy, opened);
        outbox = new Outbox(services.delivery(), connection, origin, client, permissions, observer, opened.durable());
        outbox.setReceiveMaximum(request.command.receiveMaximum());
        subscriptions = new Subscriptions(services, connection, origin, permissions, observer, outbox);
    }

    /** Asks the state machine for a session, and keeps the connection paused until it is open. A refusal ends the connection. */
    public static void open(
            SessionServices services,
            Connection connection,
            Request request,
            SessionClient client,
            Consumer<Session> onOpened) {
        Command.OpenSession command = request.command;
        Origin origin = command.origin();
        // A client that was never told that it is connected leaves no will behind.
        connection.attach(new Connection.Attachment() {
            @Override
            public Command.CloseSession close(Ending why) {
                return new Command.CloseSession(origin, false, -1, 0, why.toDeparture());
            }

            @Override
            public void onAccessChanged(StoredAccess access) {
                request.permissions.onAccessChanged(access);
            }
        });
        connection.endpoint().pause();
        int bytes = origin.clientId().length()
                + (command.will() == null ? 0 : command.will().record().length);
        connection.replies().submit(command, bytes, answer -> {
            if (answer instanceof Effect.SessionRefused refused) {
                connection.end(Ending.of(refused.why()));
            } else if (answer instanceof Effect.SessionOpened opened && !connection.isEnding()) {
                var session = new Session(services, connection, request, client, opened);
                session.start(opened.resumed());
                onOpened.accept(session);
                connection.endpoint().resume();
            }
        });
    }

    private void start(Effect.@Nullable Resumed resumed) {
        connection.attach(this);
        client.onAccepted(resumed != null);
        if (resumed != null) {
            subscriptions.restore(resumed.subscriptions());
            outbox.resume(resumed.progress(), resumed.tail());
        }
        observer.onConnected(permissions.client(), resumed != null);
    }

    public Origin origin() {
        return origin;
    }

    /** Publishes a message, which need be valid only during the call. Unless its packet id is 0, the endpoint gets an acknowledgement, also at QoS 0. */
    public boolean publish(MessageView message, int packetId) {
        return inbound.publish(message, packetId);
    }

    /** Acknowledges a message in its turn without publishing it. */
    public void skip(MessageView message, int packetId, ReasonCode reason) {
        inbound.acknowledge(message, packetId, reason);
    }

    /** Tells whether a message repeats a QoS 2 message that was already taken. Such a repeat must be published, never skipped. */
    public boolean isDuplicate(MessageView message, int packetId) {
        return inbound.isDuplicate(message, packetId);
    }

    /** Takes a PUBREL for one of the client's messages, or a PUBACK, PUBREC or PUBCOMP for a delivery. */
    public void acknowledge(int ack) {
        if (Ack.type(ack) == PacketType.PUBREL) {
            inbound.onPubrel(Ack.packetId(ack));
        } else {
            outbox.onAck(ack);
        }
    }

    /** Adds or replaces subscriptions. The result has a reason code for each, and the explanation of the last refusal, if there is one. */
    public boolean subscribe(List<Subscription> requests, BiConsumer<byte[], @Nullable String> onResult) {
        boolean waits = waitsForLog(requests.size());
        if (!waits) {
            subscriptions.add(requests, onResult);
        }
        return !waits;
    }

    /** Removes subscriptions. The result has a reason code for each. */
    public boolean unsubscribe(List<String> filters, Consumer<byte[]> onResult) {
        boolean waits = waitsForLog(filters.size());
        if (!waits) {
            subscriptions.remove(filters, onResult);
        }
        return !waits;
    }

    private boolean waitsForLog(int filters) {
        return connection.waitsAt(services.publish().toLog(), (long) Subscriptions.SLOT_BYTES * filters);
    }

    /** Replaces the Session Expiry Interval when the session is closed. With -1, it stays as it is. */
    public void setExpirySeconds(long seconds) {
        newExpirySeconds = seconds;
    }

    /** Runs a task once the subscribers of some topics are not all behind. That slows single callers of a session that is never paused. */
    public void afterSubscribers(List<byte[]> topics, Runnable task) {
        services.publish().backpressure().afterSubscribers(topics, origin.clientId(), task);
    }

    /** Returns where the user reports the messages that it discards itself. */
    public SessionObserver observer() {
        return observer;
    }

    /** Returns the publishing half, for a user that manages packet ids across connections. */
    public Inbound inbound() {
        return inbound;
    }

    /** Returns the receiving half, for a user that follows the positions in its queue. */
    public Outbox outbox() {
        return outbox;
    }

    ConnectionInfo describe() {
        SessionClient.Traffic traffic = client.traffic();
        return new ConnectionInfo(
                observer.receivedMessages(),
                traffic.receivedPackets(),
                traffic.receivedBytes(),
                observer.sentMessages(),
                traffic.sentPackets(),
                traffic.sentBytes(),
                outbox.inFlightCount(),
                inbound.awaitingPubrelCount(),
                outbox.backlogSize(),
                outbox.sentUpTo());
    }

    @Override
    public void onQueueEffect(Effect.OnConnection effect) {
        outbox.onQueueEffect(effect);
    }

    @Override
    public void onAccessChanged(StoredAccess access) {
        permissions.onAccessChanged(access);
    }

    @Override
    public void endTurn() {
        outbox.endTurn();
    }

    @Override
    public long heldBytes() {
        return outbox.heldBytes();
    }

    @Override
    public void shed() {
        outbox.shed();
    }

    @Override
    public boolean isStalled() {
        return outbox.lag() == Lag.STALLED;
    }

    @Override
    public Command.CloseSession close(Ending why) {
        subscriptions.close();
        inbound.close();
        long sentUpTo = outbox.close();
        observer.onDisconnected(permissions.client(), why.reason(), why.cause());
        return new Command.CloseSession(origin, client.keepsWill(why), newExpirySeconds, sentUpTo, why.toDeparture());
    }
}
