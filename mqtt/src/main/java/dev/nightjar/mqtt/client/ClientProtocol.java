package dev.nightjar.mqtt.client;

import static java.util.Objects.requireNonNull;

import dev.nightjar.api.ReasonCode;
import dev.nightjar.mqtt.codec.Ack;
import dev.nightjar.mqtt.codec.ConnAck;
import dev.nightjar.mqtt.codec.ConnectRequest;
import dev.nightjar.mqtt.codec.DeliveryOptions;
import dev.nightjar.mqtt.codec.Disconnect;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.codec.PacketType;
import dev.nightjar.mqtt.codec.Properties;
import dev.nightjar.mqtt.codec.ProtocolViolation;
import dev.nightjar.mqtt.codec.PublishDecoder;
import dev.nightjar.mqtt.codec.Reader;
import dev.nightjar.mqtt.codec.ReplyEncoder;
import dev.nightjar.mqtt.codec.SubAck;
import dev.nightjar.mqtt.codec.Subscribe;
import dev.nightjar.mqtt.codec.Unsubscribe;
import dev.nightjar.mqtt.codec.Version;
import dev.nightjar.mqtt.codec.Writer;
import dev.nightjar.mqtt.io.PacketOutput;
import dev.nightjar.mqtt.session.Aliases;
import java.util.ArrayDeque;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The client's side of one MQTT connection: it writes what a client sends, and decodes and checks what the server answers.
 * The session state, such as packet ids in flight, belongs to its user. A bridge keeps that in a durable session, and
 * {@link ClientSession} keeps it in memory.
 */
public final class ClientProtocol {
    /** Takes what the server sends. */
    public interface Listener {
        void onConnAck(ConnAck connAck);

        /** Takes a message, which is valid only during the call. Returns false to get it again later. */
        boolean onPublish(MessageView message, int packetId);

        /** Takes a PUBACK, PUBREC, PUBREL or PUBCOMP. */
        void onAck(int ack);

        void onSubAck(SubAck subAck);

        void onDisconnect(Disconnect packet);
    }

    private final ConnectRequest connect;
    private final Version version;
    private final PacketOutput output;
    private final PublishDecoder decoder;
    private final Aliases aliases;
    private final Listener listener;
    private final Properties properties = new Properties();
    private final ArrayDeque<Runnable> awaitingPingresp = new ArrayDeque<>();
    private @Nullable ConnAck connAck;

    /** Sends the CONNECT. */
    public ClientProtocol(
            ConnectRequest connect, PacketOutput output, PublishDecoder decoder, Aliases aliases, Listener listener) {
        this.connect = connect;
        this.output = output;
        this.decoder = decoder;
        this.aliases = aliases;
        this.listener = listener;
        version = connect.version();
        output.packet(connect.toPacket());
    }

    public boolean isConnected() {
        return connAck != null;
    }

    /** Returns the server's CONNACK, once {@link #isConnected()}. */
    public ConnAck connAck() {
        return requireNonNull(connAck);
    }

    /** Handles a packet, or throws a {@link ProtocolViolation}. Returns false if the listener wants it again later. */
    public boolean onPacket(int firstByte, Reader body, long nowMillis) {
        int type = firstByte >> 4;
        if (connAck == null) {
            connAck = ConnAck.read(firstByte, body, properties, connect);
            listener.onConnAck(connAck);
            return true;
        }
        if (type == PacketType.PUBLISH) {
            MessageView message = decoder.read(firstByte, body, version, nowMillis);
            if (decoder.alias() != PublishDecoder.NO_ALIAS) {
                aliases.resolve(decoder.alias(), message);
            }
            return listener.onPublish(message, decoder.packetId());
        }
        PacketType.checkFlags(firstByte, version);
        switch (type) {
            case PacketType.PUBACK, PacketType.PUBREC, PacketType.PUBREL, PacketType.PUBCOMP ->
                listener.onAck(Ack.read(type, body, properties, version));
            case PacketType.SUBACK -> listener.onSubAck(SubAck.read(body, properties, version));
            case PacketType.UNSUBACK -> {}
            case PacketType.PINGRESP -> {
                body.expectEnd();
                Optional.ofNullable(awaitingPingresp.poll()).ifPresent(Runnable::run);
            }
            case PacketType.DISCONNECT -> listener.onDisconnect(Disconnect.read(body, properties, version));
            default -> throw ProtocolViolation.protocolError("the broker sent " + PacketType.name(type));
        }
        return true;
    }

    /** Sends a message, unless it exceeds the server's Maximum Packet Size. The packet id is 0 at QoS 0. */
    public boolean publish(
            MessageView message, DeliveryOptions options, int qos, int packetId, boolean duplicate, long nowMillis) {
        return output.publish(
                message, options, qos, packetId, duplicate, version, connAck().maximumPacketSize(), nowMillis);
    }

    public void acknowledge(int ack) {
        output.ack(ack, version);
    }

    /** Subscribes, or throws a {@link ProtocolViolation} if the packet exceeds the server's Maximum Packet Size. */
    public void subscribe(Subscribe request, byte[] encodedProperties) {
        byte[] packet = request.toPacket(version, encodedProperties);
        if (packet.length > connAck().maximumPacketSize()) {
            throw new ProtocolViolation(
                    ReasonCode.PACKET_TOO_LARGE, "the SUBSCRIBE would exceed the broker's maximum packet size");
        }
        output.packet(packet);
    }

    public void unsubscribe(int packetId, String filter) {
        output.packet(Unsubscribe.toPacket(packetId, filter, version));
    }

    /** Sends a PINGREQ. Its answer shows that the server has read everything that was sent before. */
    public void ping(Runnable onAnswer) {
        awaitingPingresp.add(onAnswer);
        output.packet(PacketType.bare(PacketType.PINGREQ));
    }

    /** Sends a normal DISCONNECT, which withdraws the will. */
    public void disconnect(byte[] encodedProperties) {
        Writer body = encodedProperties.length == 0 || version != Version.V5
                ? new Writer()
                : new Writer().u8(0).properties(encodedProperties, version);
        output.packet(body.toPacket(PacketType.firstByte(PacketType.DISCONNECT)));
    }

    /** Tells an MQTT 5 server why the client leaves, and to publish its will. Earlier versions can only close the socket. */
    public void disconnectWithWill(String explanation) {
        output.packet(ReplyEncoder.of(version, connAck().maximumPacketSize(), false)
                .disconnect(ReasonCode.DISCONNECT_WITH_WILL, explanation));
    }
}
