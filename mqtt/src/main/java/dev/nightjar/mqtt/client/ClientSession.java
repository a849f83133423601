package dev.nightjar.mqtt.client;

import static java.util.Objects.requireNonNull;

import dev.nightjar.api.ReasonCode;
import dev.nightjar.mqtt.codec.Ack;
import dev.nightjar.mqtt.codec.ConnAck;
import dev.nightjar.mqtt.codec.Connect;
import dev.nightjar.mqtt.codec.ConnectRequest;
import dev.nightjar.mqtt.codec.DeliveryOptions;
import dev.nightjar.mqtt.codec.Disconnect;
import dev.nightjar.mqtt.codec.FixedHeader;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.codec.PacketIds;
import dev.nightjar.mqtt.codec.PacketType;
import dev.nightjar.mqtt.codec.Properties;
import dev.nightjar.mqtt.codec.ProtocolViolation;
import dev.nightjar.mqtt.codec.PublishDecoder;
import dev.nightjar.mqtt.codec.PublishEncoder;
import dev.nightjar.mqtt.codec.Reader;
import dev.nightjar.mqtt.codec.SubAck;
import dev.nightjar.mqtt.codec.Subscribe;
import dev.nightjar.mqtt.codec.Subscription;
import dev.nightjar.mqtt.codec.Unsubscribe;
import dev.nightjar.mqtt.codec.Version;
import dev.nightjar.mqtt.codec.Writer;
import dev.nightjar.mqtt.io.BufferPool;
import dev.nightjar.mqtt.io.Link;
import dev.nightjar.mqtt.io.LinkListener;
import dev.nightjar.mqtt.io.PacketInput;
import dev.nightjar.mqtt.io.PacketOutput;
import dev.nightjar.mqtt.session.Aliases;
import dev.nightjar.mqtt.session.InFlight;
import dev.nightjar.util.Text;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** One connection to a broker, as its client. Every method must be called on the link's event loop. */
public final class ClientSession implements LinkListener, PacketInput.Listener, PacketOutput.Owner {
    /** Hears what the broker sends. */
    public interface Listener {
        void onWelcome(ConnAck connAck);

        /** Takes a message, which is good only during the call. Its ack, unless 0, is for {@link #acknowledge}. */
        void onMessage(MessageView message, int ack);

        void onSubscribed(SubAck suback);

        /** Hears that a publish at QoS 1 or 2 is complete, or was refused. */
        void onPublished(int ack);

        /** Hears that a read has been handled or that stuck output has gone, so that there may be room to publish. */
        void onProgress();

        /** Hears that the connection has ended: with null if it was asked to, and otherwise with the cause. */
        void onEnd(@Nullable String failure);
    }

    private static final int WELCOME_SECONDS = 30;

    private final Link link;
    private final Aliases aliases;
    private final ConnectRequest connect;
    private final Version version;
    private final Executor loop;
    private final Listener listener;
    private final PacketInput input;
    private final PacketOutput output;
    private final InFlight inFlight;
    private final PacketIds unreleased = new PacketIds();
    private final Reader reader = new Reader();
    private final Properties properties = new Properties();
    private final PublishDecoder decoder = PublishDecoder.forClient();
    private @Nullable ConnAck connAck;
    private int window;
    private int ownPackets;
    private boolean flushing;
    private boolean reading = true;
    private boolean leaving;
    private boolean ended;
    private @Nullable ReasonCode endReason;
    private int silentSeconds;
    private int unpingedSeconds;
    private long sentAtLastTick;

    public ClientSession(Link link, ConnectRequest connect, Executor loop, BufferPool buffers, Listener listener) {
        this.link = link;
        this.connect = connect;
        this.loop = loop;
        this.listener = listener;
        version = connect.version();
        aliases = new Aliases(PacketIds.COUNT, buffers.memory());
        input = new PacketInput(buffers, this, Connect.LARGEST_PACKET);
        output = new PacketOutput(link, buffers, this);
        inFlight = new InFlight(buffers.memory(), false);
        output.packet(connect.toPacket());
    }

    public boolean hasRoom(int qos) {
        return output.hasRoom() && window > 0 && (qos == 0 || inFlight.size() < window);
    }

    /** Publishes, given that there is room. Returns why not, if the broker has said that it would not take the message. */
    public @Nullable String publish(MessageView message) {
        ConnAck limits = requireNonNull(connAck);
        int qos = message.qos();
        int bodySize = PublishEncoder.bodySize(message, DeliveryOptions.UNCHANGED, qos, version);
        if (FixedHeader.packetSize(bodySize) > limits.maximumPacketSize()) {
            return ReasonCode.PACKET_TOO_LARGE.describe() + ": the broker takes at most " + limits.maximumPacketSize()
                    + " bytes";
        }
        if (qos > limits.maximumQos()) {
            return ReasonCode.QOS_NOT_SUPPORTED.describe() + ": the broker takes at most QoS " + limits.maximumQos();
        }
        if (message.retain() && !limits.retainAvailable()) {
            return ReasonCode.RETAIN_NOT_SUPPORTED.describe() + ": the broker retains nothing";
        }
        output.publish(
                message,
                DeliveryOptions.UNCHANGED,
                PublishEncoder.firstByte(message, DeliveryOptions.UNCHANGED, qos, false),
                bodySize,
                qos == 0 ? 0 : inFlight.open(qos, InFlight.NOT_QUEUED),
                version,
                0);
        return null;
    }

    /** Subscribes, and returns the packet id that the answer will have. */
    public int subscribe(List<Subscription> requests, byte[] encodedProperties) {
        int packetId = nextOwnId();
        output.packet(new Subscribe(packetId, requests).toPacket(version, encodedProperties));
        return packetId;
    }

    public void unsubscribe(String filter) {
        output.packet(Unsubscribe.toPacket(nextOwnId(), filter, version));
    }

    /** Counts down, away from the ids of publishes. */
    private int nextOwnId() {
        return PacketIds.COUNT - ownPackets++ % PacketIds.COUNT;
    }

    public void acknowledge(int ack) {
        if (ack != 0) {
            output.ack(ack, version);
        }
    }

    public void setReading(boolean wanted) {
        reading = wanted;
        link.setReading(wanted);
    }

    /** Says goodbye. The connection ends when the broker has closed it, having read all that was sent. */
    public void disconnect(byte[] encodedProperties) {
        leaving = true;
        window = 0;
        setReading(true);
        Writer body = encodedProperties.length == 0 || version != Version.V5
                ? new Writer()
                : new Writer().u8(0).properties(encodedProperties, version);
        output.packet(body.toPacket(PacketType.firstByte(PacketType.DISCONNECT)));
    }

    /** Must be called once a second. */
    public void tick() {
        int keepAlive = connAck == null ? WELCOME_SECONDS : connAck.keepAliveSeconds();
        silentSeconds = reading && output.sentBytes() == sentAtLastTick ? silentSeconds + 1 : 0;
        if (keepAlive > 0 && silentSeconds > (connAck == null ? keepAlive : 2 * keepAlive)) {
            end(leaving ? null : "the broker has not answered for " + (silentSeconds - 1) + " s");
        } else if (leaving && output.hasRoom() && silentSeconds > 1) {
            end(null);
        } else if (keepAlive > 0 && window > 0 && ++unpingedSeconds >= keepAlive * 3 / 4) {
            unpingedSeconds = 0;
            output.packet(PacketType.bare(PacketType.PINGREQ));
            output.flush();
        }
        sentAtLastTick = output.sentBytes();
    }

    @Override
    public void onBytes(byte[] data, int length) {
        silentSeconds = 0;
        try {
            input.accept(data, length);
        } catch (ProtocolViolation violation) {
            onEnd(violation);
        }
        listener.onProgress();
    }

    @Override
    public boolean onPacket(int firstByte, byte[] data, int bodyAt, int end) {
        Reader body = reader.over(data, bodyAt, end);
        int type = firstByte >> 4;
        if (connAck == null) {
            connAck = ConnAck.read(firstByte, body, properties, connect);
            window = connAck.receiveMaximum();
            listener.onWelcome(connAck);
        } else if (type == PacketType.PUBLISH) {
            onPublish(decoder.read(firstByte, body, version));
        } else if (type >= PacketType.PUBACK && type <= PacketType.PUBCOMP) {
            onAck(Ack.read(type, body, properties, version));
        } else if (type == PacketType.SUBACK) {
            listener.onSubscribed(SubAck.read(body, properties, version));
        } else if (type == PacketType.DISCONNECT) {
            Disconnect packet = Disconnect.read(body, properties, version);
            throw new ProtocolViolation(
                    ReasonCode.of(packet.reasonCode()), "the broker disconnected" + Text.saying(packet.explanation()));
        } else if (type != PacketType.PINGRESP && type != PacketType.UNSUBACK) {
            throw ProtocolViolation.protocolError("the broker sent " + PacketType.name(type));
        }
        return true;
    }

    private void onPublish(MessageView message) {
        int qos = message.qos();
        int packetId = decoder.packetId();
        int ack = qos == 0 ? 0 : Ack.of(qos == 1 ? PacketType.PUBACK : PacketType.PUBREC, packetId, ReasonCode.SUCCESS);
        if (decoder.hasAlias()) {
            aliases.resolve(decoder.alias(), message);
        }
        if (qos == 2 && unreleased.contains(packetId)) {
            acknowledge(ack);
        } else if (!leaving) {
            if (qos == 2) {
                unreleased.add(packetId);
            }
            decoder.accept(0);
            listener.onMessage(message, ack);
        }
    }

    private void onAck(int ack) {
        int type = Ack.type(ack);
        int packetId = Ack.packetId(ack);
        if (type == PacketType.PUBREL) {
            unreleased.remove(packetId);
            acknowledge(leaving ? 0 : Ack.of(PacketType.PUBCOMP, packetId, ReasonCode.SUCCESS));
            return;
        }
        long number = inFlight.find(packetId, type);
        if (number != InFlight.UNKNOWN && type == PacketType.PUBREC && !Ack.isFailure(ack)) {
            inFlight.received(number);
            acknowledge(Ack.of(PacketType.PUBREL, packetId, ReasonCode.SUCCESS));
        } else if (number != InFlight.UNKNOWN) {
            inFlight.close(number);
            listener.onPublished(ack);
        }
    }

    @Override
    public boolean mayOvertake(int packetType) {
        return false;
    }

    @Override
    public void gathering(int bufferBytes) {
        if (!flushing) {
            flushing = true;
            loop.execute(() -> {
                flushing = false;
                output.flush();
            });
        }
    }

    @Override
    public void onWritable() {
        output.onWritable();
        output.flush();
        listener.onProgress();
    }

    @Override
    public void onClosed() {
        input.end();
    }

    @Override
    public void onBroken(String explanation) {
        end(explanation);
    }

    @Override
    public void onEnd(@Nullable ProtocolViolation violation) {
        endReason = violation == null ? null : violation.reason();
        end(
                violation != null
                        ? violation.reason().describe() + ": " + violation.explanation()
                        : leaving ? null : "the broker closed the connection");
    }

    /** Returns the reason code with which the connection ended or was refused, if there was one. */
    public Optional<ReasonCode> endReason() {
        return Optional.ofNullable(endReason);
    }

    private void end(@Nullable String failure) {
        if (!ended) {
            ended = true;
            window = 0;
            input.stop();
            output.close();
            link.close(false);
            listener.onEnd(failure);
        }
    }
}
