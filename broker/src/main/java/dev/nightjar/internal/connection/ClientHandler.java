package dev.nightjar.internal.connection;

import static java.util.Objects.requireNonNull;

import dev.nightjar.api.Discard;
import dev.nightjar.api.Limit;
import dev.nightjar.api.ReasonCode;
import dev.nightjar.internal.loop.Connection;
import dev.nightjar.internal.loop.Ending;
import dev.nightjar.internal.loop.EventLoop;
import dev.nightjar.internal.permissions.Permissions;
import dev.nightjar.internal.session.Session;
import dev.nightjar.internal.session.SessionClient;
import dev.nightjar.mqtt.codec.Ack;
import dev.nightjar.mqtt.codec.Auth;
import dev.nightjar.mqtt.codec.Connect;
import dev.nightjar.mqtt.codec.DeliveryOptions;
import dev.nightjar.mqtt.codec.Disconnect;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.codec.PacketType;
import dev.nightjar.mqtt.codec.Properties;
import dev.nightjar.mqtt.codec.ProtocolViolation;
import dev.nightjar.mqtt.codec.PublishDecoder;
import dev.nightjar.mqtt.codec.Reader;
import dev.nightjar.mqtt.codec.Subscribe;
import dev.nightjar.mqtt.codec.Unsubscribe;
import dev.nightjar.mqtt.codec.Version;
import dev.nightjar.mqtt.codec.Will;
import dev.nightjar.mqtt.io.PacketOutput;
import dev.nightjar.mqtt.session.Aliases;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** A connected client: decodes its packets into calls on its {@link Session}, and encodes what the session sends. */
class ClientHandler implements PacketHandler, SessionClient {
    private final SocketServices services;
    private final ClientSocket socket;
    private final EventLoop loop;
    private final Connection connection;
    private final PacketOutput output;
    private final Version version;
    private final int maximumPacketSize;
    private final Restrictions restrictions;
    private final Rate[] rates;
    private final Permissions permissions;
    private final Credentials credentials;
    private final int keepAliveSeconds;
    private final boolean hasBridgeBit;
    private final boolean hasSessionExpiry;

    /** The will without its payload, which is kept where access rules could come to forbid it. */
    private final @Nullable Will will;

    private @Nullable ConnAckProperties connAck;
    private @Nullable Session session;
    private @Nullable Aliases aliases;

    ClientHandler(
            SocketServices services,
            ClientSocket socket,
            Connect connect,
            Permissions permissions,
            ConnAckProperties connAck) {
        this.services = services;
        this.socket = socket;
        this.permissions = permissions;
        this.connAck = connAck;
        loop = services.loop().eventLoop();
        connection = socket.channel().connection();
        output = socket.channel().output();
        version = socket.encoder().version();
        maximumPacketSize = socket.encoder().maximumPacketSize();
        restrictions = socket.access().restrictions();
        rates = socket.access().quotas().publishRates(loop.steadyMillis());
        credentials =
                new Credentials(services, socket, permissions, connect.options().authenticationMethod());
        keepAliveSeconds = restrictions.keepAliveSeconds(connect);
        hasBridgeBit = connect.bridge();
        hasSessionExpiry = connect.options().sessionExpirySeconds() > 0;
        will = connect.will() != null && permissions.isRestricted()
                ? connect.will().withoutContent()
                : null;
    }

    @Override
    public void onAccepted(boolean resumed) {
        output.packet(requireNonNull(connAck).toPacket(resumed));
        connAck = null;
        socket.channel().setHandler(this);
    }

    /** Starts the time-outs. If access was reviewed during the login, the client is judged again. */
    void start(Session opened, @Nullable Instant credentialsExpireAt, boolean needsReview) {
        session = opened;
        services.loop().observer().onClientAccepted();
        socket.channel().startKeepAlive(keepAliveSeconds);
        credentials.expireAt(credentialsExpireAt);
        credentials.onRegistryChanged(); // A change during the login did not reach this handler.
        if (needsReview) {
            credentials.review();
        }
    }

    final Session session() {
        return requireNonNull(session);
    }

    @Override
    public boolean onPacket(int firstByte, Reader body) {
        int type = firstByte >> 4;
        if (type == PacketType.PUBLISH) {
            return onPublish(firstByte, body);
        }
        PacketType.checkFlags(firstByte, version);
        if (type < PacketType.PUBACK || type > PacketType.PUBCOMP) {
            return onControlPacket(type, body);
        }
        session().acknowledge(Ack.read(type, body, services.properties(), version));
        return true;
    }

    private boolean onPublish(int firstByte, Reader body) {
        PublishDecoder decoder = services.decoder();
        MessageView message = decoder.read(firstByte, body, version, loop.nowMillis());
        if (decoder.alias() != PublishDecoder.NO_ALIAS) {
            aliases().resolve(decoder.alias(), message);
        }
        // Refusing a repeat would make the client reuse a packet id that still awaits its PUBREL here.
        if (!session().isDuplicate(message, decoder.packetId()) && !restrictions.admits(message, version)) {
            refuseAsTooLarge(message, decoder.packetId());
        } else if (!publish(message, decoder.packetId())) {
            return false;
        }
        for (Rate rate : rates) {
            long waitMillis = rate.spend(loop.steadyMillis());
            if (waitMillis > 0) {
                connection.pauseFor(waitMillis);
            }
        }
        return true;
    }

    boolean publish(MessageView message, int packetId) {
        return session().publish(message, packetId);
    }

    private void refuseAsTooLarge(MessageView message, int packetId) {
        session().observer().onDiscarded(message, Discard.TOO_LARGE, () -> "its payload exceeds the listener's limit");
        session().skip(message, packetId, ReasonCode.IMPLEMENTATION_SPECIFIC_ERROR);
    }

    private Aliases aliases() {
        if (aliases == null) {
            aliases = new Aliases(
                    (int) services.loop().settings().limit(Limit.TOPIC_ALIASES),
                    services.loop().buffers().memory());
        }
        return aliases;
    }

    @Override
    public boolean hasRoom() {
        return output.hasRoom();
    }

    @Override
    public Result send(
            MessageView message, DeliveryOptions options, int qos, int packetId, boolean duplicate, long position) {
        return output.publish(message, options, qos, packetId, duplicate, version, maximumPacketSize, loop.nowMillis())
                ? Result.SENT
                : Result.TOO_LARGE;
    }

    @Override
    public void acknowledge(int ack) {
        if (version == Version.V5 && Ack.isFailure(ack)) {
            refuse(ack);
        } else if (version == Version.V5 || !socket.channel().endsInsteadOfRefusing(ack)) {
            // Before MQTT 5 even a forbidden message is acknowledged, since sending it again would never help.
            output.ack(ack, version);
        }
    }

    private void refuse(int ack) {
        switch (ReasonCode.of(Ack.reasonCode(ack))) {
            case QUOTA_EXCEEDED ->
                output.packet(socket.encoder().refusedPublish(ack, "there is no room to store the message"));
            case NOT_AUTHORIZED ->
                output.packet(socket.encoder()
                        .refusedPublish(
                                ack,
                                "the client may not publish to this topic"
                                        + (session().inbound().wasRefusedForLackOfRule(Ack.packetId(ack))
                                                ? ": no rule matched"
                                                : "")));
            default -> output.ack(ack, version);
        }
    }

    private boolean onControlPacket(int type, Reader body) {
        Properties properties = services.properties();
        long mostFilters = services.loop().settings().filtersPerPacket();
        switch (type) {
            case PacketType.SUBSCRIBE -> {
                return onSubscribe(Subscribe.read(body, properties, version, hasBridgeBit, mostFilters));
            }
            case PacketType.UNSUBSCRIBE -> {
                return onUnsubscribe(Unsubscribe.read(body, properties, version, mostFilters));
            }
            case PacketType.PINGREQ -> {
                body.expectEnd();
                connection.replies().send(Ack.PINGRESP);
            }
            case PacketType.DISCONNECT -> onDisconnect(Disconnect.read(body, properties, version));
            case PacketType.AUTH -> credentials.onAuth(Auth.read(body, properties, version));
            case PacketType.CONNECT ->
                throw ProtocolViolation.protocolError("it sent a second CONNECT"); // [MQTT-3.1.0-2]
            case 0 -> throw ProtocolViolation.malformed("it sent " + PacketType.name(type));
            default -> throw ProtocolViolation.protocolError("only a server may send " + PacketType.name(type));
        }
        return true;
    }

    private boolean onSubscribe(Subscribe packet) {
        int packetId = packet.packetId();
        packet.subscriptions().replaceAll(restrictions::grant);
        return session()
                .subscribe(
                        packet.subscriptions(),
                        (codes, explanation) -> socket.send(socket.encoder().suback(packetId, codes, explanation)));
    }

    private boolean onUnsubscribe(Unsubscribe packet) {
        int packetId = packet.packetId();
        return session()
                .unsubscribe(
                        packet.filters(), codes -> socket.send(socket.encoder().unsuback(packetId, codes)));
    }

    private void onDisconnect(Disconnect packet) {
        if (!hasSessionExpiry && packet.sessionExpirySeconds() > 0) {
            throw ProtocolViolation.protocolError("DISCONNECT sets a session expiry although CONNECT had none");
        }
        session().setExpirySeconds(packet.sessionExpirySeconds());
        connection.end(Ending.of(packet, "the client"));
    }

    /** A normal DISCONNECT withdraws the will [MQTT-3.1.2-8], and so does the loss of the right to publish it. */
    @Override
    public boolean keepsWill(Ending why) {
        return why.reason() != ReasonCode.SUCCESS
                && !why.equals(Ending.REVOKED)
                && !why.equals(Ending.BANNED)
                && (will == null || permissions.mayPublish(will));
    }

    @Override
    public boolean isEstablished() {
        return true;
    }

    @Override
    public void reviewAccess() {
        credentials.review();
    }

    @Override
    public void onRegistryChanged() {
        credentials.onRegistryChanged();
    }

    @Override
    public long sentBytes() {
        return output.sentBytes();
    }

    @Override
    public Traffic traffic() {
        return socket.channel().traffic();
    }

    @Override
    public long heldBytes() {
        return aliases == null ? 0 : aliases.bytes();
    }

    @Override
    public void onEnding(Ending why) {
        socket.log(why);
        Flapping flapping = socket.access().flapping();
        if (flapping != null) {
            flapping.onDisconnected(permissions.client().id(), why, loop.now());
        }
        credentials.close();
        services.loop().buffers().memory().add(-heldBytes());
        aliases = null;
    }

    @Override
    public void sendLastPacket(Ending why) {
        output.packet(socket.encoder().disconnect(why.reason(), why.cause()));
    }

    @Override
    public void onClosed(Ending why) {
        socket.release();
    }
}
