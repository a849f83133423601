package dev.nightjar.protocol;

import static dev.nightjar.testing.Packets.message;
import static dev.nightjar.testing.Packets.retained;
import static io.netty.handler.codec.mqtt.MqttMessageType.PINGRESP;
import static io.netty.handler.codec.mqtt.MqttMessageType.PUBACK;
import static io.netty.handler.codec.mqtt.MqttMessageType.PUBCOMP;
import static io.netty.handler.codec.mqtt.MqttMessageType.PUBREC;
import static io.netty.handler.codec.mqtt.MqttMessageType.PUBREL;
import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.api.Discard;
import dev.nightjar.api.Limit;
import dev.nightjar.testing.FlakyStore;
import dev.nightjar.testing.Hello;
import dev.nightjar.testing.Logs;
import dev.nightjar.testing.Packets;
import dev.nightjar.testing.Rig;
import dev.nightjar.testing.TestClient;
import io.netty.handler.codec.mqtt.MqttMessage;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** An acknowledgement waits for what it promises, and that survives a loss of power. */
class AcknowledgementTest {
    private final Rig rig = new Rig();

    @Test
    void repliesWaitForTheCommitAndKeepTheirOrder() {
        rig.client(Hello.durable("subscriber")).subscribe("queued", 1).disconnect();
        TestClient watcher = rig.client("watcher").subscribe("#", 1);
        TestClient client = rig.client("c");
        rig.logIsSlow = true;

        client.send(
                Packets.publish(message("queued", "1", 1), 1, false),
                Packets.publish(message("live", "2", 1), 2, false),
                MqttMessage.PINGREQ);

        client.expectNothing();
        watcher.expectNothing();
        rig.logIsSlow = false;
        rig.settle();
        client.expectAck(PUBACK, 1);
        client.expectAck(PUBACK, 2);
        client.expect(PINGRESP);
        assertThat(watcher.receiveTexts()).containsExactly("1", "2");
    }

    @Test
    @Tag(Rig.SINGLE_NODE)
    void transientTrafficNeedsNeitherTheLogNorASync() {
        TestClient subscriber = rig.client("subscriber").subscribe("t", 2);
        TestClient publisher = rig.client("publisher");
        assertThat(rig.store.syncs()).isEqualTo(1); // at start
        rig.logIsSlow = true;
        publisher.publish("t", "m", 2);
        assertThat(subscriber.receiveTexts()).containsExactly("m");
    }

    @Test
    void whatWasAcknowledgedSurvivesAndReachesSessionsBeforeTheyReturn() {
        rig.client(Hello.durable("c")).subscribe("t", 1);
        rig.crash();
        rig.client("publisher").publish(retained("t", "m", 1));
        rig.crash();
        assertThat(rig.client(Hello.durable("c")).receiveTexts()).containsExactly("m");
        assertThat(rig.client("other").subscribe("t", 0).receiveTexts()).containsExactly("m");
    }

    @Test
    void nothingRemovedComesBack() {
        rig.client(Hello.durable("ended")).disconnect();
        TestClient client = rig.client(Hello.durable("c")).subscribe("t", 1);
        client.publish(retained("r", "m", 1));
        client.unsubscribe("t");
        rig.crash();
        assertThat(rig.client("publisher").publish("t", "m", 1)).isEqualTo(0x10);
        rig.client("publisher").publish(retained("r", "", 1));
        rig.crash();
        rig.client("ended").subscribe("r", 1).expectNothing();
        rig.crash();
        assertThat(rig.client(Hello.durable("ended")).sessionPresent()).isFalse();
    }

    @Test
    void retainedQos0IsDeliveredAtOnceAndSyncedWithinASecond() {
        TestClient subscriber = rig.client("subscriber").subscribe("t", 0);
        int syncs = rig.store.syncs();
        rig.client("publisher").publish(retained("t", "m", 0));
        assertThat(subscriber.receiveTexts()).containsExactly("m");
        assertThat(rig.store.syncs()).isEqualTo(syncs);
        rig.passSeconds(1);
        rig.crash();
        assertThat(rig.client("later").subscribe("t", 0).receiveTexts()).containsExactly("m");
    }

    @Test
    void v5_4_3_3_10_aRepeatedQos2PublishIsNotDeliveredAgainEvenAfterACrash() {
        rig.client(Hello.durable("subscriber")).subscribe("t", 2).disconnect();
        for (int attempt = 0; attempt < 3; attempt++) {
            TestClient publisher = rig.client(Hello.durable("publisher"));
            publisher.send(
                    Packets.publish(message("t", "once", 2), 7, attempt > 0),
                    Packets.publish(message("t", "once", 2), 7, true));
            assertThat(publisher.expectAck(PUBREC, 7)).isZero();
            assertThat(publisher.expectAck(PUBREC, 7)).isZero();
            rig.crash();
        }
        TestClient publisher = rig.client(Hello.durable("publisher"));
        publisher.ack(PUBREL, 7);
        assertThat(publisher.expectAck(PUBCOMP, 7)).isZero();
        rig.crash();
        rig.client(Hello.durable("publisher")).send(Packets.publish(message("t", "next", 2), 7, false));
        assertThat(rig.client(Hello.durable("subscriber")).receiveTexts()).containsExactly("once", "next");
    }

    @Test
    @Tag(Rig.SINGLE_NODE)
    void aFailedSyncIsNeverAcknowledgedAndTheBrokerRecovers() {
        rig.client(Hello.durable("subscriber")).subscribe("t", 1).disconnect();
        TestClient publisher = rig.client("publisher");
        var calls = new AtomicInteger();
        rig.store.failWhen(() -> calls.incrementAndGet() >= 2);

        publisher.send(Packets.publish(message("t", "m", 1), 1, false));

        assertThat(publisher.expectDisconnect()).isEqualTo(0x89);
        assertThat(rig.open().connect(Hello.of("publisher"))).isEqualTo(0x89);
        rig.store.failWhen(() -> false);
        rig.passSeconds(1);
        assertThat(rig.client("publisher").publish("t", "again", 1)).isZero();
        assertThat(rig.client(Hello.durable("subscriber")).receiveTexts()).endsWith("again");
    }

    @Test
    void nearTheLimitOnlyTheLargestQueuesAreRefusedAndRoomComesBack() {
        rig.store = new FlakyStore(1 << 20);
        rig.client(Hello.durable("abandoned")).subscribe("big", 1).disconnect();
        rig.client(Hello.durable("modest")).subscribe("small", 1).disconnect();
        TestClient publisher = rig.client("publisher");
        try (var logs = new Logs()) {
            long accepted = Stream.generate(() -> publisher.publish("big", "x".repeat(10_000), 1))
                    .limit(200)
                    .takeWhile(code -> code == 0)
                    .count();

            assertThat(accepted).isBetween(80L, 90L);
            assertThat(logs.lines().get(0)).contains("over half full", "\"abandoned\"");
            assertThat(publisher.publish("big", "x", 2)).isEqualTo(0x97);
            assertThat(publisher.publish("small", "fits", 1)).isZero();
            assertThat(rig.client(Hello.durable("abandoned")).receiveAll()).hasSize((int) accepted);
            assertThat(publisher.publish("big", "x", 1)).isZero();
        }
    }

    @Test
    @Tag(Rig.SINGLE_NODE)
    void beforeMqtt5ARefusalClosesWithoutAnAckAndTakesNothingLater() {
        rig.store = new FlakyStore(1000);
        TestClient watcher = rig.client("watcher").subscribe("later", 1);
        TestClient publisher = rig.client(Hello.of("publisher").level(4));
        publisher.publish(retained("full", "x".repeat(1000), 1));

        publisher.pipeline(2, i -> i == 0 ? retained("more", "x", 1) : message("later", "x", 1));

        publisher.expectClosed();
        watcher.expectNothing();
        assertThat(rig.open().connect(Hello.durable("new"))).isEqualTo(0x97);
        assertThat(rig.client("cleaner").publish(retained("full", "", 1))).isZero();
        assertThat(rig.open().connect(Hello.durable("new"))).isZero();
    }

    @Test
    void aRefusedQos2MessageMayBeSentAgainUnderItsId() {
        rig.store = new FlakyStore(1000);
        TestClient publisher = rig.client("publisher");
        publisher.publish(retained("full", "x".repeat(1000), 1));
        publisher.send(
                Packets.publish(retained("t", "m", 2), 9, false), Packets.publish(retained("t", "m", 2), 9, true));
        assertThat(publisher.expectAck(PUBREC, 9)).isEqualTo(0x97);
        assertThat(publisher.expectAck(PUBREC, 9)).isEqualTo(0x97);
    }

    @Test
    void anOptionalCapCountsWhatItDrops() {
        rig.limits.put(Limit.QUEUED_MESSAGES_PER_SESSION, 3L);
        rig.client(Hello.durable("c")).subscribe("t", 1).disconnect();
        rig.client("publisher").pipeline(5, i -> message("t", "m" + i, 1));
        assertThat(rig.client(Hello.durable("c")).receiveTexts()).containsExactly("m0", "m1", "m2");
        assertThat(rig.discards("c")).isEqualTo(Map.of(Discard.QUEUE_FULL, 2L));
    }

    @ParameterizedTest
    @ValueSource(strings = {"replays", "wills", "one write"})
    @Tag(Rig.SINGLE_NODE)
    void nothingGetsFarPastTheStoresLimit(String way) {
        rig.store = new FlakyStore(1 << 20);
        TestClient publisher = rig.client("publisher");
        publisher.publish(retained("large", "x".repeat(100_000), 1));
        for (int i = 0; i < 600; i++) {
            if (way.equals("wills")) {
                rig.client(Hello.of("c").will(retained("status/" + i, "x".repeat(4000), 1), 0))
                        .close();
            } else if (i < 100) {
                rig.client(Hello.durable("c" + i).maximumPacketSize(200_000).receiveMaximum(1))
                        .subscribe("t/" + i % 2, 1)
                        .subscribe("t/+", 1);
            }
        }
        if (way.equals("replays")) {
            IntStream.range(0, 100)
                    .forEach(i -> rig.client(Hello.durable("c" + i)).subscribe("large", 1));
        }
        if (way.equals("one write")) {
            publisher.pipeline(1000, i -> message("t/" + i % 2, "x".repeat(40), 1));
        }
        // Replays share one copy of the retained message.
        assertThat(rig.store.usage().usedBytes())
                .isBetween(way.equals("replays") ? 200_000L : 700_000L, way.equals("replays") ? 300_000L : 1_400_000L);
    }
}
