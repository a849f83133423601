package dev.nightjar.mqtt.codec;

import static dev.nightjar.testing.Packets.RETAIN_AS_PUBLISHED;
import static io.netty.handler.codec.mqtt.MqttMessageType.PUBREC;
import static io.netty.handler.codec.mqtt.MqttMessageType.PUBREL;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertSame;

import dev.nightjar.api.Message;
import dev.nightjar.mqtt.topic.Topic;
import dev.nightjar.testing.Delivery;
import dev.nightjar.testing.Hello;
import dev.nightjar.testing.Logs;
import dev.nightjar.testing.Packets;
import dev.nightjar.testing.Rig;
import dev.nightjar.testing.TestClient;
import io.netty.handler.codec.mqtt.MqttMessage;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;

/** Checks the wire format against netty-codec-mqtt, and text against the JDK's decoder. */
class WireFormatTest {
    private static Arbitrary<String> text(int least) {
        return Arbitraries.of("a", "Z", "/", " ", "é", "夜", "🦉", "\uFEFF", "abcdefgh")
                .list()
                .ofMinSize(least)
                .ofMaxSize(40)
                .map(parts -> String.join("", parts));
    }

    @Provide
    Arbitrary<Message> messages() {
        Arbitrary<byte[]> payloads = Arbitraries.of(0, 100, 16_300, 32_700, 200_000)
                .flatMap(size -> Arbitraries.integers().between(size, size + 150))
                .map(size -> {
                    byte[] payload = new byte[size];
                    new Random(size).nextBytes(payload);
                    return payload;
                });
        return Combinators.combine(
                        text(1),
                        payloads,
                        Arbitraries.integers().between(0, 11),
                        text(0).optional(),
                        text(1).optional(),
                        Arbitraries.bytes().array(byte[].class).ofMaxSize(200).optional(),
                        text(0).tuple2().list().ofMaxSize(4),
                        Arbitraries.longs().between(1, 0xFFFF_FFFFL).optional())
                .as((topic, payload, flags, contentType, responseTopic, correlation, pairs, expiry) -> {
                    var message = Message.to(topic)
                            .payload(payload)
                            .qos(flags % 3)
                            .retain(flags / 3 % 2 == 1)
                            .utf8(flags >= 6);
                    contentType.ifPresent(message::contentType);
                    responseTopic.ifPresent(message::responseTopic);
                    correlation.ifPresent(message::correlationData);
                    pairs.forEach(pair -> message.userProperty(pair.get1(), pair.get2()));
                    expiry.ifPresent(seconds -> message.expiry(Duration.ofSeconds(seconds)));
                    return message.build();
                });
    }

    @Property(tries = 300, seed = "1")
    void whatNettyWritesComesOutAsNettyReadsItWhereverItIsSplit(
            @ForAll("messages") Message message,
            @ForAll @IntRange(min = 1, max = 300) int splitAt,
            @ForAll @IntRange(max = 268_435_455) int identifier) {
        var rig = new Rig();
        TestClient subscriber = rig.client("subscriber");
        subscriber.trySubscribe(2 | RETAIN_AS_PUBLISHED, identifier, "#");
        TestClient old = rig.client(Hello.of("old").level(4)).subscribe("#", 2);
        TestClient publisher = rig.client("publisher");
        byte[] packet = publisher.encode(Packets.publish(message, 1, false));

        publisher.send(Arrays.copyOf(packet, Math.min(splitAt, packet.length)));
        publisher.send(Arrays.copyOfRange(packet, Math.min(splitAt, packet.length), packet.length));

        Delivery delivery = subscriber.receive();
        assertSame(delivery.message(), message);
        assertThat(delivery.identifiers()).isEqualTo(identifier == 0 ? List.of() : List.of(identifier));
        assertSame(
                old.receive().message(),
                Message.to(message.topic())
                        .payload(message.payload())
                        .qos(message.qos())
                        .build());
    }

    @Property(tries = 300, seed = "2")
    void messagesOfTheApiEncodeAndDecodeAsNettysDo(@ForAll("messages") Message message) {
        var rig = new Rig();
        var heard = new ArrayList<Message>();
        rig.onPublish = (client, published) -> heard.add(published);
        rig.interceptor = (client, placeholder) -> Optional.of(message);
        TestClient subscriber = rig.client("subscriber").subscribe("#", 2 | RETAIN_AS_PUBLISHED);
        rig.client("publisher").publish("place/holder", "", message.qos());
        assertSame(subscriber.receive().message(), message);
        assertSame(heard.get(0), message);
    }

    private static void assertSame(Message actual, Message expected) {
        assertThat(actual)
                .usingRecursiveComparison()
                .withEqualsForType(Arrays::equals, byte[].class)
                .isEqualTo(expected);
    }

    @Provide
    Arbitrary<byte[]> awkwardBytes() {
        return Arbitraries.of(
                        0x61, 0x61, 0x61, 0x2F, 0x2B, 0x23, 0x2A, 0x22, 0x01, 0x00, 0x80, 0xBF, 0xC0, 0xC3, 0xA9, 0xE0,
                        0xED, 0xA0, 0x9F, 0xF0, 0xF4, 0x90)
                .map(Integer::byteValue)
                .array(byte[].class)
                .ofMaxSize(4);
    }

    @Property(tries = 20_000, seed = "3")
    void aTopicIsValidExactlyIfItDecodesWithoutZeroOrWildcard(
            @ForAll("awkwardBytes") byte[] middle,
            @ForAll @IntRange(max = 17) int before,
            @ForAll @IntRange(max = 9) int after) {
        byte[] topic = new Writer()
                .bytes("a".repeat(before).getBytes(UTF_8))
                .bytes(middle)
                .bytes("b".repeat(after).getBytes(UTF_8))
                .toBytes();
        boolean valid;
        try {
            valid = UTF_8.newDecoder().decode(ByteBuffer.wrap(topic)).toString().matches("(?s)[^\\x00+#]+");
        } catch (CharacterCodingException e) {
            valid = false;
        }
        var message = new MessageView();
        message.setTopic(topic, 0, topic.length);
        assertThat(passes(() -> Utf8.checkTopic(topic, 0, topic.length, "it"))).isEqualTo(valid);
        assertThat(passes(() -> new Topic().set(message))).isEqualTo(valid);
    }

    private static boolean passes(Runnable check) {
        try {
            check.run();
            return true;
        } catch (ProtocolViolation e) {
            return false;
        }
    }

    @Property(tries = 2000, seed = "4")
    void damagedPacketsNeverCauseAnUnexpectedFailure(
            @ForAll @Size(min = 1, max = 3) List<@IntRange(max = 0xFFFF) Integer> damage) {
        var rig = new Rig();
        TestClient client = rig.open();
        Message message = Message.to("a/b")
                .payload("m")
                .qos(2)
                .retain(true)
                .responseTopic("r")
                .userProperty("k", "v")
                .expiry(Duration.ofSeconds(5))
                .build();
        byte[] bytes = client.encode(
                Hello.durable("c").will(message, 1).user("u", "p").build(),
                Packets.subscribe(1, 2, 7, "a/#", "$share/g/+/b"),
                Packets.publish(message, 2, false),
                Packets.ack(PUBREL, 2, 0),
                Packets.ack(PUBREC, 1, 0),
                MqttMessage.DISCONNECT);
        damage.forEach(each -> bytes[(each >> 8) % bytes.length] = each.byteValue());
        try (var logs = new Logs()) {
            client.send(bytes);
            client.close();
            rig.passSeconds(10);
            assertThat(logs.lines())
                    .allMatch(line -> line.startsWith("Disconnected"))
                    .hasSizeLessThanOrEqualTo(1);
        }
        assertThat(rig.heldBytes()).isZero();
    }
}
