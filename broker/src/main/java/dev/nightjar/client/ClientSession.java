package dev.nightjar.client;

import static java.util.Objects.requireNonNull;

import dev.nightjar.api.ReasonCode;
import dev.nightjar.io.Buffers;
import dev.nightjar.io.Input;
import dev.nightjar.io.Link;
import dev.nightjar.io.Output;
import dev.nightjar.io.Terminal;
import dev.nightjar.session.Aliases;
import dev.nightjar.session.InFlight;
import dev.nightjar.wire.Ack;
import dev.nightjar.wire.Connect;
import dev.nightjar.wire.Disconnect;
import dev.nightjar.wire.Frame;
import dev.nightjar.wire.Grant;
import dev.nightjar.wire.Greeting;
import dev.nightjar.wire.PacketIds;
import dev.nightjar.wire.PacketType;
import dev.nightjar.wire.Properties;
import dev.nightjar.wire.Publication;
import dev.nightjar.wire.PublishDecoder;
import dev.nightjar.wire.PublishEncoder;
import dev.nightjar.wire.Reader;
import dev.nightjar.wire.Suback;
import dev.nightjar.wire.Subscribe;
import dev.nightjar.wire.Subscription;
import dev.nightjar.wire.Text;
import dev.nightjar.wire.Unsubscribe;
import dev.nightjar.wire.Version;
import dev.nightjar.wire.Violation;
import dev.nightjar.wire.Welcome;
import dev.nightjar.wire.Writer;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** One connection to a broker, as its client. Every method must be called on the link's event loop. */
public final class ClientSession implements Terminal, Input.Listener, Output.Owner {
    /** Hears what the broker sends. */
    public interface Listener {
        void onWelcome(Welcome welcome);

        /** Takes a message, which is good only during the call. Its ack, unless 0, is for {@link #acknowledge}. */
        void onMessage(Publication message, int ack);

        void onSubscribed(Suback suback);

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
    private final Greeting greeting;
    private final Version version;
    private final Executor loop;
    private final Listener listener;
    private final Input input;
    private final Output output;
    private final InFlight inFlight;
    private final PacketIds unreleased = new PacketIds();
    private final Reader reader = new Reader();
    private final Properties properties = new Properties();
    private final PublishDecoder decoder = PublishDecoder.forClient();
    private @Nullable Welcome welcome;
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

    public ClientSession(Link link, Greeting greeting, Executor loop, Buffers buffers, Listener listener) {
        this.link = link;
        this.greeting = greeting;
        this.loop = loop;
        this.listener = listener;
        version = greeting.version();
        aliases = new Aliases(PacketIds.COUNT, buffers.memory());
        input = new Input(buffers, this, Connect.LARGEST_PACKET);
        output = new Output(link, buffers, this);
        inFlight = new InFlight(buffers.memory(), false);
        output.packet(greeting.toPacket());
    }

    public boolean hasRoom(int qos) {
        return output.hasRoom() && window > 0 && (qos == 0 || inFlight.size() < window);
    }

    /** Publishes, given that there is room. Returns why not, if the broker has said that it would not take the message. */
    public @Nullable String publish(Publication message) {
        Welcome limits = requireNonNull(welcome);
        int qos = message.qos();
        int bodySize = PublishEncoder.bodySize(message, Grant.UNCHANGED, qos, version);
        if (Frame.packetSize(bodySize) > limits.maximumPacketSize()) {
            return ReasonCode.PACKET_TOO_LARGE.describe() + ": the broker takes at most " + limits.maximumPacketSize()
                    + " bytes";
        }
        if (qos > limits.maximumQos()) {
            return ReasonCode.QOS_NOT_SUPPORTED.describe() + ": the broker takes at most QoS " + limits.maximumQos();
        }
        if (message.retain() && !limits.retains()) {
            return ReasonCode.RETAIN_NOT_SUPPORTED.describe() + ": the broker retains nothing";
        }
        output.publish(
                message,
                Grant.UNCHANGED,
                PublishEncoder.firstByte(message, Grant.UNCHANGED, qos, false),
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
        int keepAlive = welcome == null ? WELCOME_SECONDS : welcome.keepAliveSeconds();
        silentSeconds = reading && output.sentBytes() == sentAtLastTick ? silentSeconds + 1 : 0;
        if (keepAlive > 0 && silentSeconds > (welcome == null ? keepAlive : 2 * keepAlive)) {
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
        } catch (Violation violation) {
            onEnd(violation);
        }
        listener.onProgress();
    }

    @Override
    public boolean onPacket(int firstByte, byte[] data, int bodyAt, int end) {
        Reader body = reader.over(data, bodyAt, end);
        int type = firstByte >> 4;
        if (welcome == null) {
            welcome = Welcome.read(firstByte, body, properties, greeting);
            window = welcome.receiveMaximum();
            listener.onWelcome(welcome);
        } else if (type == PacketType.PUBLISH) {
            onPublish(decoder.read(firstByte, body, version));
        } else if (type >= PacketType.PUBACK && type <= PacketType.PUBCOMP) {
            onAck(Ack.read(type, body, properties, version));
        } else if (type == PacketType.SUBACK) {
            listener.onSubscribed(Suback.read(body, properties, version));
        } else if (type == PacketType.DISCONNECT) {
            Disconnect packet = Disconnect.read(body, properties, version);
            throw new Violation(
                    ReasonCode.of(packet.reasonCode()), "the broker disconnected" + Text.saying(packet.explanation()));
        } else if (type != PacketType.PINGRESP && type != PacketType.UNSUBACK) {
            throw Violation.protocolError("the broker sent " + PacketType.name(type));
        }
        return true;
    }

    private void onPublish(Publication message) {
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
    public void onEnd(@Nullable Violation violation) {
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
