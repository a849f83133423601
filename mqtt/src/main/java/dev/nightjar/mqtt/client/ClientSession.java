package dev.nightjar.mqtt.client;

import dev.nightjar.api.ReasonCode;
import dev.nightjar.mqtt.codec.Ack;
import dev.nightjar.mqtt.codec.ConnAck;
import dev.nightjar.mqtt.codec.Connect;
import dev.nightjar.mqtt.codec.ConnectRequest;
import dev.nightjar.mqtt.codec.DeliveryOptions;
import dev.nightjar.mqtt.codec.Disconnect;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.codec.PacketIds;
import dev.nightjar.mqtt.codec.PacketType;
import dev.nightjar.mqtt.codec.ProtocolViolation;
import dev.nightjar.mqtt.codec.PublishDecoder;
import dev.nightjar.mqtt.codec.Reader;
import dev.nightjar.mqtt.codec.SubAck;
import dev.nightjar.mqtt.codec.Subscribe;
import dev.nightjar.mqtt.codec.Subscription;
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

/** A client whose session state is in memory and ends with its connection. Every method must be called on the link's event loop. */
public final class ClientSession implements LinkListener, PacketInput.Listener, PacketOutput.Owner {
    /** Takes what the broker sends. */
    public interface Listener {
        void onWelcome(ConnAck connAck);

        /** Takes a message, which is valid only during the call. Its ack, unless it is 0, must be passed to {@link #acknowledge}. */
        void onMessage(MessageView message, int ack);

        void onSubscribed(SubAck subAck);

        /** Called when a publish at QoS 1 or 2 is complete, or was refused. */
        void onPublished(int ack);

        /** Called when there may be room to publish again. */
        void onProgress();

        /** Called when the connection has ended: with null if the client asked for that, and otherwise with the cause. */
        void onEnd(@Nullable String failure);
    }

    private static final int CONNACK_TIMEOUT_SECONDS = 30;

    private final Link link;
    private final Executor loop;
    private final Listener listener;
    private final PacketInput input;
    private final PacketOutput output;
    private final ClientProtocol protocol;
    private final InFlight inFlight;
    private final PacketIds awaitingPubrel = new PacketIds();
    private final Reader reader = new Reader();
    private int receiveMaximum;
    private int controlPackets;
    private boolean flushScheduled;
    private boolean reading = true;
    private boolean disconnecting;
    private boolean ended;
    private @Nullable ReasonCode endReason;
    private int silentSeconds;
    private int secondsSincePing;
    private long sentAtLastTick;

    public ClientSession(Link link, ConnectRequest connect, Executor loop, BufferPool buffers, Listener listener) {
        this.link = link;
        this.loop = loop;
        this.listener = listener;
        input = new PacketInput(buffers, this, Connect.LARGEST_PACKET);
        output = new PacketOutput(link, buffers, this);
        inFlight = new InFlight(buffers.memory(), false);
        protocol = new ClientProtocol(
                connect,
                output,
                new PublishDecoder(true),
                new Aliases(PacketIds.COUNT, buffers.memory()),
                new ServerPackets());
    }

    public boolean hasRoom(int qos) {
        return output.hasRoom() && receiveMaximum > 0 && (qos == 0 || inFlight.size() < receiveMaximum);
    }

    /** Publishes, given that there is room. Returns why not, if the broker has said that it would not take the message. */
    public @Nullable String publish(MessageView message) {
        ConnAck limits = protocol.connAck();
        int qos = message.qos();
        if (qos > limits.maximumQos()) {
            return ReasonCode.QOS_NOT_SUPPORTED.describe() + ": the broker takes at most QoS " + limits.maximumQos();
        }
        if (message.retain() && !limits.retainAvailable()) {
            return ReasonCode.RETAIN_NOT_SUPPORTED.describe() + ": the broker retains nothing";
        }
        int packetId = qos == 0 ? 0 : inFlight.nextPacketId(InFlight.NOT_QUEUED);
        if (!protocol.publish(message, DeliveryOptions.UNCHANGED, qos, packetId, false, 0)) {
            return ReasonCode.PACKET_TOO_LARGE.describe() + ": the broker takes at most " + limits.maximumPacketSize()
                    + " bytes";
        }
        if (qos > 0) {
            inFlight.open(qos, InFlight.NOT_QUEUED);
        }
        return null;
    }

    /** Subscribes, and returns the packet id that the answer will have. */
    public int subscribe(List<Subscription> requests, byte[] encodedProperties) {
        int packetId = nextControlId();
        try {
            protocol.subscribe(new Subscribe(packetId, requests), encodedProperties);
        } catch (ProtocolViolation violation) {
            onEnd(violation);
        }
        return packetId;
    }

    public void unsubscribe(String filter) {
        protocol.unsubscribe(nextControlId(), filter);
    }

    /** Counts down from the highest id, to stay clear of those of publishes, which count up. */
    private int nextControlId() {
        return PacketIds.COUNT - controlPackets++ % PacketIds.COUNT;
    }

    public void acknowledge(int ack) {
        if (ack != 0) {
            protocol.acknowledge(ack);
        }
    }

    public void setReading(boolean wanted) {
        reading = wanted;
        link.setReading(wanted);
    }

    /** Sends DISCONNECT. The connection ends when the broker has closed it, having read all that was sent. */
    public void disconnect(byte[] encodedProperties) {
        disconnecting = true;
        receiveMaximum = 0;
        setReading(true);
        protocol.disconnect(encodedProperties);
    }

    /** Must be called once a second. */
    public void tick() {
        int keepAlive = protocol.isConnected() ? protocol.connAck().keepAliveSeconds() : CONNACK_TIMEOUT_SECONDS;
        silentSeconds = reading && output.sentBytes() == sentAtLastTick ? silentSeconds + 1 : 0;
        if (keepAlive > 0 && silentSeconds > (protocol.isConnected() ? 2 * keepAlive : keepAlive)) {
            end(disconnecting ? null : "the broker has not answered for " + (silentSeconds - 1) + " s");
        } else if (disconnecting && output.hasRoom() && silentSeconds > 1) {
            end(null);
        } else if (keepAlive > 0 && receiveMaximum > 0 && ++secondsSincePing >= keepAlive * 3 / 4) {
            secondsSincePing = 0;
            protocol.ping(() -> {});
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
        return protocol.onPacket(firstByte, reader.over(data, bodyAt, end), 0);
    }

    @Override
    public boolean mayOvertake(int packetType) {
        return false;
    }

    @Override
    public void gathering(int bufferBytes) {
        if (!flushScheduled) {
            flushScheduled = true;
            loop.execute(() -> {
                flushScheduled = false;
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
                        : disconnecting ? null : "the broker closed the connection");
    }

    /** Returns the reason code with which the connection ended or was refused, if there was one. */
    public Optional<ReasonCode> endReason() {
        return Optional.ofNullable(endReason);
    }

    private void end(@Nullable String failure) {
        if (!ended) {
            ended = true;
            receiveMaximum = 0;
            input.stop();
            output.close();
            link.close(false);
            listener.onEnd(failure);
        }
    }

    private final class ServerPackets implements ClientProtocol.Listener {
        @Override
        public void onConnAck(ConnAck connAck) {
            receiveMaximum = connAck.receiveMaximum();
            listener.onWelcome(connAck);
        }

        @Override
        public boolean onPublish(MessageView message, int packetId) {
            int qos = message.qos();
            int ack = qos == 0 ? 0 : Ack.forPublish(qos, packetId, ReasonCode.SUCCESS);
            if (qos == 2 && awaitingPubrel.contains(packetId)) {
                acknowledge(ack);
            } else if (!disconnecting) {
                if (qos == 2) {
                    awaitingPubrel.add(packetId);
                }
                listener.onMessage(message, ack);
            }
            return true;
        }

        @Override
        public void onAck(int ack) {
            int type = Ack.type(ack);
            int packetId = Ack.packetId(ack);
            if (type == PacketType.PUBREL) {
                awaitingPubrel.remove(packetId);
                acknowledge(disconnecting ? 0 : Ack.of(PacketType.PUBCOMP, packetId, ReasonCode.SUCCESS));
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
        public void onSubAck(SubAck subAck) {
            listener.onSubscribed(subAck);
        }

        @Override
        public void onDisconnect(Disconnect packet) {
            throw new ProtocolViolation(
                    ReasonCode.of(packet.reasonCode()), "the broker disconnected" + Text.saying(packet.explanation()));
        }
    }
}
