package dev.nightjar.protocol;

import static dev.nightjar.testing.Packets.RETAIN_AS_PUBLISHED;
import static dev.nightjar.testing.Packets.message;
import static io.netty.handler.codec.mqtt.MqttMessageType.PUBACK;
import static io.netty.handler.codec.mqtt.MqttMessageType.PUBCOMP;
import static io.netty.handler.codec.mqtt.MqttMessageType.PUBREC;
import static io.netty.handler.codec.mqtt.MqttMessageType.PUBREL;
import static io.netty.handler.codec.mqtt.MqttProperties.TOPIC_ALIAS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.api.Discard;
import dev.nightjar.api.Message;
import dev.nightjar.testing.Delivery;
import dev.nightjar.testing.Hello;
import dev.nightjar.testing.Packets;
import dev.nightjar.testing.Rig;
import dev.nightjar.testing.TestClient;
import io.netty.handler.codec.mqtt.MqttMessage;
import io.netty.handler.codec.mqtt.MqttProperties;
import io.netty.handler.codec.mqtt.MqttProperties.IntegerProperty;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class PublishTest {
    private static final Message REQUEST = Message.to("t")
            .payload("body")
            .utf8(true)
            .contentType("text/plain")
            .responseTopic("reply/夜鷹")
            .correlationData(new byte[] {0, -1, '#', -64})
            .userProperty("k", "2")
            .userProperty("a", "")
            .userProperty("k", "1")
            .expiry(Duration.ofSeconds(60))
            .retain(true)
            .build();

    private final Rig rig = new Rig();

    static Stream<int[]> versionsAndQos() {
        return IntStream.range(0, 81).mapToObj(i -> new int[] {3 + i % 3, 3 + i / 3 % 3, i / 9 % 3, i / 27});
    }

    @ParameterizedTest
    @MethodSource("versionsAndQos")
    void v5_3_8_4_8_messagesCrossVersionsAtTheLowerQos(int[] row) {
        TestClient subscriber = rig.client(Hello.of("subscriber").level(row[0])).subscribe("t/+", row[2]);
        rig.client(Hello.of("publisher").level(row[1]))
                .publish(Message.to("t/é")
                        .payload("m")
                        .qos(row[3])
                        .contentType("x")
                        .build());
        assertThat(subscriber.receiveAll()).singleElement().satisfies(delivery -> {
            assertThat(delivery.text()).isEqualTo("m");
            assertThat(delivery.message().topic()).isEqualTo("t/é");
            assertThat(delivery.qos()).isEqualTo(Math.min(row[2], row[3]));
        });
    }

    @ParameterizedTest
    @ValueSource(strings = {"live", "backlog", "queued", "recovered", "retained", "shared", "will"})
    void v5_3_3_2_4_15_16_17_18_20_propertiesArriveUnchangedOnEveryPath(String path) {
        boolean queued = path.equals("queued") || path.equals("recovered");
        TestClient subscriber =
                rig.client(queued ? Hello.durable("s") : Hello.of("s").receiveMaximum(1));
        subscriber.subscribe(path.equals("shared") ? "$share/g/t" : "t", 1 | RETAIN_AS_PUBLISHED);
        if (queued) {
            subscriber.disconnect();
        }
        if (path.equals("backlog")) {
            rig.client("p").publish("t", "fills the window", 1);
        }
        if (path.equals("will")) {
            rig.client(Hello.of("p").will(REQUEST, 0)).close();
        } else {
            rig.client("p").publish(REQUEST);
        }
        if (path.equals("recovered")) {
            rig.crash();
        }
        TestClient reader = queued
                ? rig.client(Hello.durable("s"))
                : path.equals("retained") ? rig.client("r").subscribe("t", 1) : subscriber;
        assertThat(reader.receiveAll())
                .last()
                .extracting(Delivery::message)
                .usingRecursiveComparison()
                .isEqualTo(REQUEST);
    }

    @Test
    void v5_3_3_2_5_6_expiredCopiesAreDiscardedAndOthersCarryTheTimeLeft() {
        rig.client(Hello.durable("offline")).subscribe("t", 1).disconnect();
        TestClient slow = rig.client(Hello.of("slow").receiveMaximum(1)).subscribe("t", 1);
        TestClient publisher = rig.client("publisher");
        for (int seconds : new int[] {100, 5, 60}) {
            publisher.publish(
                    Message.to("t").expiry(Duration.ofSeconds(seconds)).build());
        }
        rig.passSeconds(10);

        assertThat(rig.discards("offline")).as("reclaimed without a reader").isEqualTo(Map.of(Discard.EXPIRED, 1L));
        assertThat(secondsLeft(rig.client(Hello.durable("offline")))).containsExactly(90L, 50L);
        assertThat(secondsLeft(slow)).containsExactly(100L, 50L);
        assertThat(rig.discards("slow")).isEqualTo(Map.of(Discard.EXPIRED, 1L));
    }

    private static List<Long> secondsLeft(TestClient client) {
        return client.receiveAll().stream()
                .map(delivery -> delivery.message().expiry().orElseThrow().toSeconds())
                .toList();
    }

    @Test
    void aGapOfExpiredMessagesWiderThanThePacketIdsIsCrossed() {
        rig.client(Hello.durable("c")).subscribe("t", 1).disconnect();
        TestClient publisher = rig.client("publisher");
        publisher.pipeline(
                70_002,
                i -> i % 70_001 == 0
                        ? message("t", "kept", 1)
                        : Message.to("t").expiry(Duration.ofSeconds(1)).build());
        rig.passSeconds(2);
        assertThat(rig.store.keySpaces()).doesNotContain("b", "e");
        assertThat(rig.client(Hello.durable("c")).receiveTexts()).containsExactly("kept", "kept");
    }

    @Test
    void v5_4_3_3_7_aDeliveryThatHasBegunDoesNotExpire() {
        TestClient client = rig.client(Hello.durable("c")).subscribe("t", 2);
        rig.client("publisher")
                .publish(Message.to("t").qos(2).expiry(Duration.ofSeconds(1)).build());
        client.close();
        rig.passSeconds(100);
        assertThat(secondsLeft(rig.client(Hello.durable("c")))).containsExactly(0L);
    }

    @Test
    void v5_3_3_2_7_aliasesResolveOnArrivalAndEndWithTheConnection() {
        TestClient subscriber = rig.client("subscriber").subscribe("#", 0);
        TestClient client = rig.client(Hello.durable("c"));
        for (String topic : List.of("a", "", "b", "")) {
            client.send(aliased(topic));
        }
        assertThat(subscriber.receiveAll())
                .extracting(delivery -> delivery.message().topic()
                        + delivery.message().contentType().orElseThrow())
                .containsExactly("a!", "a!", "b!", "b!");

        TestClient again = rig.client(Hello.durable("c"));
        again.send(aliased(""));
        assertThat(again.expectDisconnect()).isEqualTo(0x82);
    }

    private static MqttMessage aliased(String topic) {
        Message message = Message.to(topic)
                .qos(0)
                .contentType("!")
                .expiry(Duration.ofSeconds(9))
                .userProperty("k", "v")
                .build();
        MqttProperties properties = Packets.properties(message);
        properties.add(new IntegerProperty(TOPIC_ALIAS, 1024));
        return Packets.publish(message, 0, false, properties);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void v5_3_1_2_24_25_aPacketOfTheMaximumSizeFitsAndALargerOneFreesItsSlot(boolean durable) {
        TestClient client = rig.client((durable ? Hello.durable("c") : Hello.of("c"))
                        .maximumPacketSize(50)
                        .receiveMaximum(1))
                .subscribe("t", 1);
        rig.client("publisher").pipeline(3, i -> message("t", "x".repeat(i == 1 ? 43 : 42), 1));
        assertThat(client.receiveTexts()).containsExactly("x".repeat(42), "x".repeat(42));
        assertThat(rig.discards("c")).isEqualTo(Map.of(Discard.TOO_LARGE, 1L));
    }

    @Test
    void aPacketOfTheBrokersMaximumSizeIsTakenAndALargerOneIsNot() {
        TestClient client = rig.client("c").subscribe("t", 0);
        client.link().holdAtMost(1 << 20);
        client.publish(Message.to("t").qos(0).payload(new byte[(16 << 20) - 9]).build());
        assertThat(client.receive().message().payload()).hasSize((16 << 20) - 9);
        client.publish(Message.to("t").qos(0).payload(new byte[(16 << 20) - 8]).build());
        assertThat(client.expectDisconnect()).isEqualTo(0x95);
    }

    @Test
    void v5_4_9_0_3_repliesFlowWhileTheWindowIsFull() {
        TestClient client = rig.client(Hello.of("c").receiveMaximum(1)).subscribe("t", 1);
        client.publish("t", "first", 1);
        Delivery first = client.expectPublish();
        assertThat(client.publish("t", "second", 2)).isZero();
        client.ping();
        client.complete(first);
        assertThat(client.receiveTexts()).containsExactly("second");
    }

    @Test
    void v5_3_3_4_7_aClientPastTheReceiveMaximumIsDisconnected() {
        TestClient client = rig.client("c");
        client.pipeline(1024, i -> message("t", "", 2));
        assertThat(client.poll()).hasSize(1024);
        client.pipeline(1, i -> message("t", "", 2));
        assertThat(client.expectDisconnect()).isEqualTo(0x93);
    }

    @Test
    void v5_2_2_1_4_packetIdsWrapPastZeroAndThoseInUse() {
        TestClient client = rig.client("c").subscribe("t", 1);
        TestClient publisher = rig.client("publisher");
        publisher.pipeline(2, i -> message("t", "held", 1));
        List<Integer> held = List.of(
                client.expectPublish().packetId(), client.expectPublish().packetId());
        for (int round = 0; round < 14; round++) {
            publisher.pipeline(10_000, i -> message("t", "", 1));
            assertThat(client.receiveAll().stream().map(Delivery::packetId).collect(Collectors.toSet()))
                    .hasSize(10_000)
                    .doesNotContain(0)
                    .doesNotContainAnyElementsOf(held);
        }
    }

    @Test
    void unknownPacketIdsAreReportedOrIgnored() {
        TestClient client = rig.client("c");
        client.ack(PUBACK, 5);
        client.ack(PUBCOMP, 5);
        client.ack(PUBREL, 5);
        assertThat(client.expectAck(PUBCOMP, 5)).isEqualTo(0x92);
        client.ack(PUBREC, 5);
        assertThat(client.expectAck(PUBREL, 5)).isEqualTo(0x92);
    }

    @Test
    void v5_4_4_0_2_aRefusingPubrecEndsTheExchange() {
        TestClient client = rig.client(Hello.durable("c").receiveMaximum(1)).subscribe("t", 2);
        rig.client("publisher").pipeline(2, i -> message("t", "m" + i, 2));
        client.send(Packets.ack(PUBREC, client.expectPublish().packetId(), 0x80));
        assertThat(client.receiveTexts()).containsExactly("m1");
        rig.client(Hello.durable("c")).expectNothing();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void onePublishersOrderHoldsAcrossTopicsPathsAndQos(boolean durable) {
        rig.client(Hello.durable("offline")).subscribe("t/1", 1).disconnect();
        TestClient subscriber =
                rig.client(durable ? Hello.durable("s") : Hello.of("s")).subscribe("t/#", 1);
        rig.client("publisher")
                .pipeline(
                        300,
                        i -> Message.to("t/" + i % 5)
                                .payload("" + i)
                                .qos(i / 2 % 2)
                                .retain(i % 7 == 6)
                                .build());
        assertThat(subscriber.receiveTexts())
                .isEqualTo(IntStream.range(0, 300).mapToObj(Integer::toString).toList());
    }

    @Test
    void aTopicMayHave128Levels() {
        TestClient client = rig.client("c").subscribe("+/".repeat(127) + "#", 0);
        assertThat(client.trySubscribe(0, 0, "+/".repeat(128) + "#")).containsExactly(0x8F);
        client.publish("a/".repeat(127) + "a", "deep", 0);
        assertThat(client.receiveTexts()).containsExactly("deep");
        client.publish("/".repeat(128), "deeper", 0);
        assertThat(client.expectDisconnect()).isEqualTo(0x90);
    }

    @Test
    void sysTopicsAreTheBrokersExceptForTheStateOfBridges() {
        TestClient client = rig.client("c").subscribe("$SYS/#", 0);
        assertThat(client.publish("$SYS/broker/uptime", "forged", 1)).isEqualTo(0x87);
        assertThat(client.publish("$SYS/broker/connection/cabin/state", "1", 1)).isZero();
        assertThat(client.receiveTexts()).containsExactly("1");
    }
}
