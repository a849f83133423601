package dev.nightjar.protocol;

import static dev.nightjar.testing.Packets.message;
import static io.netty.handler.codec.mqtt.MqttMessageType.PUBREC;
import static io.netty.handler.codec.mqtt.MqttMessageType.PUBREL;
import static io.netty.handler.codec.mqtt.MqttProperties.SESSION_EXPIRY_INTERVAL;
import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.api.Discard;
import dev.nightjar.api.Limit;
import dev.nightjar.testing.Delivery;
import dev.nightjar.testing.Hello;
import dev.nightjar.testing.Packets;
import dev.nightjar.testing.Rig;
import dev.nightjar.testing.TestClient;
import io.netty.handler.codec.mqtt.MqttMessageBuilders;
import io.netty.handler.codec.mqtt.MqttProperties;
import io.netty.handler.codec.mqtt.MqttProperties.IntegerProperty;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SessionTest {
    private final Rig rig = new Rig();

    @ParameterizedTest
    @ValueSource(ints = {3, 4, 5})
    void v5_3_1_2_5_aResumedSessionGetsWhatWasQueuedButNoQos0(int level) {
        rig.client(Hello.durable("c").level(level)).subscribe("t", 2).disconnect();
        TestClient publisher = rig.client("publisher");
        IntStream.of(0, 1, 2).forEach(qos -> publisher.publish("t", "qos " + qos, qos));

        TestClient client = rig.client(Hello.durable("c").level(level));

        assertThat(client.sessionPresent()).isEqualTo(level > 3);
        publisher.publish("t", "live", 0);
        assertThat(client.receiveTexts()).containsExactly("qos 1", "qos 2", "live");
    }

    @Test
    void v5_3_1_2_4_cleanStartDiscardsTheSession() {
        rig.client(Hello.durable("c")).subscribe("t", 1).disconnect();
        TestClient publisher = rig.client("publisher");
        publisher.publish("t", "old", 1);

        TestClient client = rig.client(Hello.durable("c").cleanStart());

        assertThat(client.sessionPresent()).isFalse();
        assertThat(publisher.publish("t", "new", 1)).isEqualTo(0x10);
        client.expectNothing();
        assertThat(rig.discards("c")).isEqualTo(Map.of(Discard.SESSION_ENDED, 1L));
    }

    @Test
    void v5_4_1_0_2_aSessionExpiresAfterItsInterval() {
        rig.client(Hello.durable("c")).subscribe("t", 1).disconnect();
        rig.passSeconds(3599);
        TestClient client = rig.client(Hello.durable("c"));
        assertThat(client.sessionPresent()).isTrue();
        rig.passSeconds(7200);
        client.disconnect();
        rig.passSeconds(3600);
        assertThat(rig.store.keySpaces()).isEmpty();
        assertThat(rig.client(Hello.durable("c")).sessionPresent()).isFalse();
    }

    @Test
    void disconnectMayChangeTheExpiry() {
        var properties = new MqttProperties();
        properties.add(new IntegerProperty(SESSION_EXPIRY_INTERVAL, 0));
        rig.client(Hello.durable("c"))
                .send(MqttMessageBuilders.disconnect().properties(properties).build());
        assertThat(rig.client(Hello.durable("c")).sessionPresent()).isFalse();
    }

    @Test
    void aSessionResumedWithExpiryZeroLastsUntilThatConnectionCloses() {
        rig.client(Hello.durable("c")).subscribe("t", 1).disconnect();
        rig.client("publisher").publish("t", "m", 1);
        TestClient client = rig.client(Hello.of("c").resume());
        assertThat(client.receiveTexts()).containsExactly("m");
        client.disconnect();
        assertThat(rig.client(Hello.durable("c")).sessionPresent()).isFalse();
    }

    @Test
    void v5_4_4_0_1_openExchangesAreResentUnderTheirIdsThenTheBacklog() {
        TestClient first = rig.client(Hello.durable("c")).subscribe("t", 2);
        TestClient publisher = rig.client("publisher");
        List.of(1, 1, 2, 2).forEach(qos -> publisher.publish("t", "sent", qos));
        List<Delivery> sent = Stream.generate(first::expectPublish).limit(4).toList();
        first.complete(sent.get(1));
        first.ack(PUBREC, sent.get(2).packetId());
        first.expectAck(PUBREL, sent.get(2).packetId());
        rig.passSeconds(600);
        first.expectNothing();
        first.close();
        publisher.publish("t", "queued", 1);

        TestClient second = rig.client(Hello.durable("c"));

        second.expectAck(PUBREL, sent.get(2).packetId());
        assertThat(second.receiveAll())
                .extracting(
                        delivery -> delivery.text() + (delivery.duplicate() ? " again as " + delivery.packetId() : ""))
                .containsExactly(
                        "sent again as " + sent.get(0).packetId(),
                        "sent again as " + sent.get(3).packetId(),
                        "queued");
    }

    @Test
    void v5_4_3_3_6_anAckThatPrecedesTheResendIsHonoured() {
        TestClient first = rig.client(Hello.durable("c")).subscribe("t", 2);
        rig.client("publisher").publish("t", "once", 2);
        int packetId = first.expectPublish().packetId();
        first.close();

        TestClient second = rig.open();
        second.send(Hello.durable("c").build(), Packets.ack(PUBREC, packetId, 0));

        second.expectConnack();
        assertThat(second.expectAck(PUBREL, packetId)).isZero();
        second.expectNothing();
    }

    @Test
    void v5_3_3_4_9_aSmallerReceiveMaximumBindsResends() {
        TestClient first = rig.client(Hello.durable("c")).subscribe("t", 1);
        rig.client("publisher").pipeline(5, i -> message("t", "m" + i, 1));
        first.close();

        TestClient second = rig.client(Hello.durable("c").receiveMaximum(2));

        Delivery oldest = second.expectPublish();
        second.expectPublish();
        second.expectNothing();
        second.complete(oldest);
        assertThat(second.receiveTexts()).containsExactly("m2", "m3", "m4");
    }

    @Test
    void v5_3_1_4_3_takeoverClosesTheOldConnectionAndKeepsTheSession() {
        TestClient old = rig.client(Hello.durable("c")).subscribe("t", 1);
        TestClient taker = rig.client(Hello.durable("c"));
        assertThat(old.expectDisconnect()).isEqualTo(0x8E);
        old.close();
        rig.client("publisher").publish("t", "m", 1);
        assertThat(taker.receiveTexts()).containsExactly("m");
    }

    @Test
    void simultaneousConnectsWithOneIdLeaveOneClient() {
        rig.client("c");
        rig.stepping = true;
        List<TestClient> clients = Stream.generate(rig::open).limit(6).toList();
        clients.forEach(client -> client.send(Hello.of("c").build()));
        rig.settle();
        clients.forEach(TestClient::poll);
        assertThat(clients).filteredOn(client -> !client.hasEnded()).hasSize(1);
    }

    @Test
    void aLongBacklogArrivesWholeAndInOrderAcrossTheWrapOfPacketIds() {
        rig.client(Hello.durable("c")).subscribe("t", 1).disconnect();
        rig.client("publisher").pipeline(140_000, i -> message("t", "" + i, 1));

        List<Delivery> all = rig.client(Hello.durable("c")).receiveAll();

        assertThat(all.stream().map(Delivery::text).toList())
                .isEqualTo(
                        IntStream.range(0, 140_000).mapToObj(Integer::toString).toList());
        assertThat(all).noneMatch(Delivery::duplicate);
        assertThat(rig.store.keySpaces()).doesNotContain("b", "d");
    }

    @Test
    @Tag(Rig.SINGLE_NODE)
    void aBodyIsStoredOnceHoweverManyWaitForIt() {
        IntStream.range(0, 20)
                .forEach(i ->
                        rig.client(Hello.durable("c" + i)).subscribe("t", 1).disconnect());
        rig.client("publisher").publish("t", "x".repeat(5000), 1);
        assertThat(rig.store.keySpaces()).containsOnlyOnce("b");

        for (int i = 0; i < 20; i++) {
            assertThat(rig.client(Hello.durable("c" + i)).receiveTexts()).containsExactly("x".repeat(5000));
        }
        assertThat(rig.store.keySpaces()).doesNotContain("b", "c", "d");
    }

    @ParameterizedTest
    @CsvSource({"5, 3600, 60", "5, -1, 60", "5, 60,", "4, 0,"})
    void theBrokerCanLimitSessionExpiryAndSaysSo(int level, int wanted, Integer announced) {
        rig.limits.put(Limit.MAX_SESSION_EXPIRY_SECONDS, 60L);
        Hello hello = Hello.of("c").resume().expiry(wanted).level(level);
        TestClient client = rig.client(hello);
        assertThat(Packets.property(client.connack(), MqttProperties.SESSION_EXPIRY_INTERVAL))
                .isEqualTo(announced);
        client.disconnect();
        rig.passSeconds(59);
        client = rig.client(hello);
        assertThat(client.sessionPresent()).isTrue();
        client.disconnect();
        rig.passSeconds(60);
        assertThat(rig.client(hello).sessionPresent()).isFalse();
    }

    @Test
    @Tag(Rig.SINGLE_NODE)
    void aNewLimitAlsoEndsSessionsThatWereForgottenBefore() {
        rig.client(Hello.durable("forgotten").level(4)).disconnect();
        rig.limits.put(Limit.MAX_SESSION_EXPIRY_SECONDS, 60L);
        rig.crashFor(60_000, 0);
        assertThat(rig.store.keySpaces()).isEmpty();
    }
}
