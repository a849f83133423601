package dev.nightjar.testing;

import static io.netty.handler.codec.mqtt.MqttMessageType.CONNACK;
import static io.netty.handler.codec.mqtt.MqttMessageType.DISCONNECT;
import static io.netty.handler.codec.mqtt.MqttMessageType.PINGRESP;
import static io.netty.handler.codec.mqtt.MqttMessageType.PUBACK;
import static io.netty.handler.codec.mqtt.MqttMessageType.PUBCOMP;
import static io.netty.handler.codec.mqtt.MqttMessageType.PUBLISH;
import static io.netty.handler.codec.mqtt.MqttMessageType.PUBREC;
import static io.netty.handler.codec.mqtt.MqttMessageType.PUBREL;
import static io.netty.handler.codec.mqtt.MqttMessageType.SUBACK;
import static io.netty.handler.codec.mqtt.MqttMessageType.UNSUBACK;
import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.api.Message;
import dev.nightjar.mqtt.codec.Connect;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.buffer.UnpooledByteBufAllocator;
import io.netty.channel.embedded.EmbeddedChannel;
import io.netty.handler.codec.mqtt.MqttConnAckMessage;
import io.netty.handler.codec.mqtt.MqttDecoder;
import io.netty.handler.codec.mqtt.MqttEncoder;
import io.netty.handler.codec.mqtt.MqttMessage;
import io.netty.handler.codec.mqtt.MqttMessageBuilders;
import io.netty.handler.codec.mqtt.MqttMessageType;
import io.netty.handler.codec.mqtt.MqttPublishMessage;
import io.netty.handler.codec.mqtt.MqttSubAckMessage;
import io.netty.handler.codec.mqtt.MqttUnsubAckMessage;
import java.io.ByteArrayOutputStream;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** A client that does only what the test tells it to. It speaks through netty-codec-mqtt. */
public final class TestClient implements AutoCloseable {
    private final Pipe pipe;
    private final EmbeddedChannel codec =
            new EmbeddedChannel(MqttEncoder.INSTANCE, new MqttDecoder(Connect.LARGEST_PACKET));
    private final ArrayDeque<MqttMessage> received = new ArrayDeque<>();
    private MqttConnAckMessage connack;
    private int lastPacketId;
    private boolean ended;

    public TestClient(Pipe pipe) {
        this.pipe = pipe;
        codec.config().setAllocator(new UnpooledByteBufAllocator(false, true));
    }

    public static TestClient connect(int port, Hello hello) {
        return new TestClient(new SocketPipe(port)).connected(hello);
    }

    public FakeLink link() {
        return (FakeLink) pipe;
    }

    public byte[] encode(MqttMessage... packets) {
        var bytes = new ByteArrayOutputStream();
        codec.writeOutbound((Object[]) packets);
        for (ByteBuf part; (part = codec.readOutbound()) != null; part.release()) {
            bytes.writeBytes(ByteBufUtil.getBytes(part));
        }
        return bytes.toByteArray();
    }

    /** Sends packets in one write. */
    public void send(MqttMessage... packets) {
        pipe.write(encode(packets));
    }

    public void send(byte[] bytes) {
        pipe.write(bytes);
    }

    /** Sends CONNECT and returns the reason code of the CONNACK. */
    public int connect(Hello hello) {
        send(hello.build());
        return expectConnack();
    }

    public int expectConnack() {
        connack = (MqttConnAckMessage) expect(CONNACK);
        return Packets.reasonCode(connack);
    }

    public TestClient connected(Hello hello) {
        assertThat(connect(hello)).as("CONNACK").isZero();
        return this;
    }

    public MqttConnAckMessage connack() {
        return connack;
    }

    public boolean sessionPresent() {
        return connack.variableHeader().isSessionPresent();
    }

    public int nextPacketId() {
        lastPacketId = lastPacketId % 0xFFFF + 1;
        return lastPacketId;
    }

    /** Subscribes with an options byte, and returns the SUBACK's codes. */
    public List<Integer> trySubscribe(int options, int identifier, String... filters) {
        send(Packets.subscribe(nextPacketId(), options, identifier, filters));
        return ((MqttSubAckMessage) expect(SUBACK)).payload().reasonCodes();
    }

    public TestClient subscribe(String filter, int options) {
        assertThat(trySubscribe(options, 0, filter)).containsExactly(options & 3);
        return this;
    }

    public List<Short> unsubscribe(String filter) {
        send(MqttMessageBuilders.unsubscribe()
                .messageId(nextPacketId())
                .addTopicFilter(filter)
                .build());
        return ((MqttUnsubAckMessage) expect(UNSUBACK)).payload().unsubscribeReasonCodes();
    }

    /** Publishes, completes the exchange, and returns the reason code of the PUBACK or PUBREC. */
    public int publish(Message message) {
        int packetId = nextPacketId();
        send(Packets.publish(message, packetId, false));
        int code = message.qos() == 0 ? 0 : expectAck(message.qos() == 1 ? PUBACK : PUBREC, packetId);
        if (message.qos() == 2 && code < 0x80) {
            ack(PUBREL, packetId);
            assertThat(expectAck(PUBCOMP, packetId)).isZero();
        }
        return code;
    }

    public int publish(String topic, String payload, int qos) {
        return publish(Packets.message(topic, payload, qos));
    }

    /** Sends messages in one write, without waiting for anything. */
    public void pipeline(int count, IntFunction<Message> messages) {
        send(IntStream.range(0, count)
                .mapToObj(i -> Packets.publish(messages.apply(i), nextPacketId(), false))
                .toArray(MqttMessage[]::new));
    }

    public void ack(MqttMessageType type, int packetId) {
        send(Packets.ack(type, packetId, 0));
    }

    public int expectAck(MqttMessageType type, int packetId) {
        MqttMessage ack = expect(type);
        assertThat(Packets.packetId(ack)).isEqualTo(packetId);
        return Packets.reasonCode(ack);
    }

    /** Takes the next packet of a type. Only deliveries and replies may pass each other. */
    public MqttMessage expect(MqttMessageType type) {
        boolean mayPass = type == PUBLISH || type == PUBACK || type == PUBREC || type == PUBREL || type == PUBCOMP;
        while (true) {
            for (Iterator<MqttMessage> packets = received.iterator(); packets.hasNext(); ) {
                MqttMessage packet = packets.next();
                if (!mayPass || (packet.fixedHeader().messageType() == PUBLISH) == (type == PUBLISH)) {
                    assertThat(packet.fixedHeader().messageType())
                            .as("%s", packet)
                            .isEqualTo(type);
                    packets.remove();
                    return packet;
                }
            }
            assertThat(read(true))
                    .as("open while waiting for %s after %s", type, received)
                    .isTrue();
        }
    }

    /** Takes the next delivery and leaves it unacknowledged. */
    public Delivery expectPublish() {
        return Delivery.of((MqttPublishMessage) expect(PUBLISH));
    }

    /** Takes the next delivery and completes its exchange. */
    public Delivery receive() {
        Delivery delivery = expectPublish();
        complete(delivery);
        return delivery;
    }

    public void complete(Delivery delivery) {
        if (delivery.qos() > 0) {
            ack(delivery.qos() == 1 ? PUBACK : PUBREC, delivery.packetId());
        }
        if (delivery.qos() == 2) {
            assertThat(expectAck(PUBREL, delivery.packetId())).isZero();
            ack(PUBCOMP, delivery.packetId());
        }
    }

    /** Receives until a rig has nothing more for this client. */
    public List<Delivery> receiveAll() {
        var all = new ArrayList<Delivery>();
        for (List<MqttMessage> packets = poll(); !packets.isEmpty(); packets = poll()) {
            var replies = new ArrayList<MqttMessage>();
            for (MqttMessage packet : packets) {
                if (packet instanceof MqttPublishMessage publish) {
                    Delivery delivery = Delivery.of(publish);
                    all.add(delivery);
                    if (delivery.qos() > 0) {
                        replies.add(Packets.ack(delivery.qos() == 1 ? PUBACK : PUBREC, delivery.packetId(), 0));
                    }
                } else {
                    assertThat(packet.fixedHeader().messageType()).isEqualTo(PUBREL);
                    replies.add(Packets.ack(PUBCOMP, Packets.packetId(packet), 0));
                }
            }
            send(replies.toArray(MqttMessage[]::new));
        }
        return all;
    }

    public List<String> receiveTexts() {
        return receiveAll().stream().map(Delivery::text).toList();
    }

    /** Takes every packet that has arrived. */
    public List<MqttMessage> poll() {
        while (read(false)) {}
        var packets = List.copyOf(received);
        received.clear();
        return packets;
    }

    /** Waits for packets and takes them. Returns none once the broker has closed. */
    public List<MqttMessage> await() {
        while (received.isEmpty() && read(true)) {}
        var packets = List.copyOf(received);
        received.clear();
        return packets;
    }

    public void expectNothing() {
        assertThat(poll()).isEmpty();
        assertThat(ended).as("closed").isFalse();
    }

    public void ping() {
        send(MqttMessage.PINGREQ);
        expect(PINGRESP);
    }

    public void expectClosed() {
        assertThat(await()).isEmpty();
    }

    /** Expects a DISCONNECT and the close, and returns its reason code. */
    public int expectDisconnect() {
        int code = Packets.reasonCode(expect(DISCONNECT));
        expectClosed();
        return code;
    }

    public boolean hasEnded() {
        return ended;
    }

    public void disconnect() {
        send(MqttMessage.DISCONNECT);
        while (read(true)) {}
        close();
    }

    /** Drops the connection without a word. */
    @Override
    public void close() {
        pipe.close();
    }

    private boolean read(boolean wait) {
        byte[] bytes = pipe.read(wait);
        ended = bytes == null;
        if (ended || bytes.length == 0) {
            return false;
        }
        codec.writeInbound(Unpooled.wrappedBuffer(bytes));
        for (MqttMessage packet; (packet = codec.readInbound()) != null; ) {
            assertThat(packet.decoderResult().cause()).isNull();
            received.add(packet);
        }
        return true;
    }
}
