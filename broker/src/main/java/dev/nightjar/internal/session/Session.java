package dev.nightjar.internal.session;

import dev.nightjar.api.ReasonCode;
import dev.nightjar.internal.bridge.TopicMapper;
import dev.nightjar.internal.origin.Origin;
import dev.nightjar.internal.state.Command;
import dev.nightjar.internal.state.Effect;
import dev.nightjar.mqtt.codec.Ack;
import dev.nightjar.mqtt.codec.Auth;
import dev.nightjar.mqtt.codec.Bytes;
import dev.nightjar.mqtt.codec.Connect;
import dev.nightjar.mqtt.codec.Disconnect;
import dev.nightjar.mqtt.codec.PacketType;
import dev.nightjar.mqtt.codec.ProtocolViolation;
import dev.nightjar.mqtt.codec.Reader;
import dev.nightjar.mqtt.codec.Version;
import dev.nightjar.mqtt.codec.Will;
import org.jspecify.annotations.Nullable;

/** A connection after its CONNACK: passes each packet to the part that handles it. */
final class Session implements Phase {
    final Connection connection;
    final Loop loop;
    final Origin origin;
    final Permissions permissions;
    final Version version;
    final boolean durable;
    final Outbox outbox;
    final Credentials credentials;
    final Inbound inbound;
    /** Set where the other side is a broker. */
    final @Nullable TopicMapper crossing;
    /** Set where this side dialled it. */
    final @Nullable BridgeDuties duties;

    private final Subscriptions subscriptions;
    private final boolean expiresAtOnce;
    /** The will without its payload, kept where rules could come to forbid it. */
    private final @Nullable Will will;

    private long newExpirySeconds = -1;

    Session(
            Connection connection,
            Origin origin,
            Permissions permissions,
            Connect connect,
            Effect.SessionOpened granted,
            @Nullable TopicMapper crossing,
            @Nullable BridgeDuties duties) {
        this.crossing = crossing;
        this.duties = duties;
        this.connection = connection;
        this.origin = origin;
        this.permissions = permissions;
        loop = connection.loop;
        version = connection.peer.version();
        durable = granted.durable();
        expiresAtOnce = connect.options().sessionExpirySeconds() == 0;
        credentials = new Credentials(connection, permissions, connect.options().authenticationMethod());
        will = connect.will() != null && permissions.isRestricted()
                ? connect.will().withoutContent()
                : null;
        Effect.Resumed resumed = granted.resumed();
        inbound = new Inbound(this, resumed == null ? Bytes.NONE : resumed.awaitingPubrel());
        outbox = new Outbox(this, connect.options().receiveMaximum());
        subscriptions = new Subscriptions(this, connect.bridge());
        if (resumed != null) {
            subscriptions.restore(resumed.subscriptions());
            outbox.resume(resumed.progress(), resumed.tail());
        }
    }

    @Override
    public boolean onPacket(int firstByte, Reader body) {
        int type = firstByte >> 4;
        if (type == PacketType.PUBLISH) {
            return inbound.onPublish(firstByte, body);
        }
        PacketType.checkFlags(firstByte, version);
        switch (type) {
            case PacketType.PUBACK, PacketType.PUBREC, PacketType.PUBCOMP ->
                outbox.onAck(Ack.read(type, body, loop.properties, version));
            case PacketType.PUBREL -> inbound.onRelease(Ack.packetId(Ack.read(type, body, loop.properties, version)));
            default -> {
                return onControlPacket(type, body);
            }
        }
        return true;
    }

    private boolean onControlPacket(int type, Reader body) {
        if (duties != null && type != PacketType.DISCONNECT) {
            duties.onServerPacket(type, body);
            return true;
        }
        if ((type == PacketType.SUBSCRIBE || type == PacketType.UNSUBSCRIBE) && connection.waitsAt(loop.engine.toLog)) {
            return false;
        }
        switch (type) {
            case PacketType.SUBSCRIBE -> subscriptions.onSubscribe(body);
            case PacketType.UNSUBSCRIBE -> subscriptions.onUnsubscribe(body);
            case PacketType.PINGREQ -> {
                body.expectEnd();
                connection.replies.send(Ack.PINGRESP);
            }
            case PacketType.DISCONNECT -> onDisconnect(Disconnect.read(body, loop.properties, version));
            case PacketType.AUTH -> credentials.onAuth(Auth.read(body, loop.properties, version));
            case PacketType.CONNECT ->
                throw ProtocolViolation.protocolError("it sent a second CONNECT"); // [MQTT-3.1.0-2]
            case 0 -> throw ProtocolViolation.malformed("it sent " + PacketType.name(type));
            default -> throw ProtocolViolation.protocolError("only a server may send " + PacketType.name(type));
        }
        return true;
    }

    private void onDisconnect(Disconnect packet) {
        if (expiresAtOnce && packet.sessionExpirySeconds() > 0) {
            throw ProtocolViolation.protocolError("DISCONNECT sets a session expiry although CONNECT had none");
        }
        newExpirySeconds = duties == null ? packet.sessionExpirySeconds() : -1;
        connection.end(Ending.of(packet, duties == null ? "the client" : "the other broker"));
    }

    long heldBytes() {
        return inbound.heldBytes() + outbox.heldBytes();
    }

    @Override
    public Command.CloseSession leave(Ending ending) {
        if (duties != null) {
            duties.close(ending);
        }
        credentials.close();
        subscriptions.close();
        inbound.close();
        long sentUpTo = outbox.close();
        loop.engine.hooks.emit(events -> events.disconnected(permissions.client(), ending.reason(), ending.cause()));
        boolean keepWill = duties != null || (ending.keepsWill() && (will == null || permissions.mayPublish(will)));
        return new Command.CloseSession(origin, keepWill, newExpirySeconds, sentUpTo, ending.toDeparture());
    }

    @Override
    public byte[] farewell(Ending ending) {
        // Most of a server's reason codes are not for a client to send.
        return connection.peer.disconnect(
                duties == null ? ending.reason() : ReasonCode.DISCONNECT_WITH_WILL, ending.cause());
    }
}
