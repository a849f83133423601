package dev.nightjar.protocol;

import static dev.nightjar.testing.Packets.message;
import static dev.nightjar.testing.Packets.retained;
import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.api.Discard;
import dev.nightjar.api.Limit;
import dev.nightjar.api.Message;
import dev.nightjar.internal.loop.EventLoop;
import dev.nightjar.testing.Hello;
import dev.nightjar.testing.Logs;
import dev.nightjar.testing.Rig;
import dev.nightjar.testing.TestClient;
import io.netty.handler.codec.mqtt.MqttMessageType;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SlowConsumerTest {
    private static final String KILOBYTE = "x".repeat(1000);

    private final Rig rig = new Rig();

    private TestClient stuck(String id, int qos) {
        TestClient client = rig.client(id).subscribe("t", qos);
        client.link().holdAtMost(1);
        return client;
    }

    /** Publishes in writes of 100 kilobytes, as a socket would bring them. */
    private static void flood(TestClient publisher, int megabytes, int qos) {
        for (int i = 0; i < 10 * megabytes; i++) {
            publisher.pipeline(100, n -> message("t", KILOBYTE, qos));
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2})
    void aBurstPassesBecauseASubscriberThatMakesProgressSlowsItsPublisher(int loops) {
        rig.loopCount = loops;
        rig.limits.put(Limit.BACKLOG_BYTES_PER_CLIENT, 16L << 20);
        TestClient slow = stuck("slow", 0);
        flood(rig.client("publisher"), 30, 0);
        int received = 0;
        for (int round = 0; round < 10; round++) {
            received += Stream.generate(slow::receive).limit(200).toList().size();
            rig.passMillis(150);
        }
        assertThat(received + slow.receiveAll().size())
                .as("with discards %s", rig.discards("slow"))
                .isEqualTo(30_000);
    }

    @Test
    void oneThatMakesNonePausesItsPublisherOnlyOnce() {
        stuck("stuck", 0);
        TestClient publisher = rig.client("publisher");
        flood(publisher, 3, 0);
        assertThat(publisher.link().isReading()).isFalse();
        rig.passMillis(500 - 2 * EventLoop.TICK_MILLIS);
        assertThat(publisher.link().isReading()).isTrue();
        flood(publisher, 5, 0);
        publisher.ping();
    }

    @Test
    void aPausedPublishersAcksAndPingsAreStillHandled() {
        stuck("stuck", 1);
        TestClient publisher =
                rig.client(Hello.of("publisher").receiveMaximum(1)).subscribe("commands", 1);
        rig.client("controller").pipeline(2, i -> message("commands", "c" + i, 1));
        IntStream.range(0, 2010).forEach(i -> publisher.publish("t", KILOBYTE, 0));
        assertThat(publisher.receiveTexts()).containsExactly("c0", "c1");
        publisher.ping();
    }

    @ParameterizedTest
    @CsvSource({"t, t, false", "other, other, false", "t, t, true", "$share/g/other, other, false"})
    void aSlowSubscriberFallsBehindAloneAndIsLogged(String filter, String topic, boolean durable) {
        rig.loopCount = 3;
        TestClient slow = rig.client(Hello.of("slow").receiveMaximum(20)).subscribe("t", 1);
        TestClient healthy = rig.client(durable ? Hello.durable("healthy") : Hello.of("healthy"))
                .subscribe(filter, 1);
        TestClient publisher = rig.client("publisher");
        try (var logs = new Logs()) {
            for (int round = 0; round < 60; round++) {
                // A reader of another topic counts also while the publisher has nothing for it.
                int forHealthy = topic.equals("t") ? 100 : round % 50 == 0 ? 1 : 0;
                publisher.pipeline(100, i -> message(i < forHealthy ? topic : "t", KILOBYTE, 1));
                assertThat(publisher.poll()).hasSize(100);
                assertThat(healthy.receiveAll()).hasSize(forHealthy);
                IntStream.range(0, 10).forEach(i -> slow.receive());
                rig.passMillis(100);
            }
            assertThat(logs.lines()).singleElement().asString().contains("\"slow\"", "falls behind");
        }
        assertThat(rig.discards("slow")).isEmpty();
    }

    @Test
    void aPublisherDoesNotWaitForABacklogThatAnotherKeepsFilling() {
        TestClient slow = rig.client("slow").subscribe("other", 0).subscribe("t", 0);
        slow.link().holdAtMost(1);
        TestClient healthy = rig.client("healthy").subscribe("other", 0);
        TestClient paced = rig.client("paced");
        TestClient unpaced = rig.client("unpaced");
        flood(paced, 3, 0);
        assertThat(paced.link().isReading()).isFalse();
        for (int round = 0; round < 20; round++) {
            unpaced.pipeline(100, n -> message("other", KILOBYTE, 0));
            assertThat(healthy.receiveAll()).hasSize(100);
            IntStream.range(0, 50).forEach(i -> slow.receive());
            rig.passMillis(100);
        }
        assertThat(paced.link().isReading()).isTrue();
    }

    @Test
    void aNewSubscriberEndsThePauseThatASlowOneCaused() {
        stuck("stuck", 0);
        TestClient publisher = rig.client("publisher");
        flood(publisher, 3, 0);
        TestClient healthy = rig.client("healthy").subscribe("t", 0);
        rig.passMillis(EventLoop.TICK_MILLIS);
        assertThat(healthy.receiveAll()).hasSizeGreaterThan(500);
    }

    @Test
    void aClientIsNotBlamedForTimeInWhichItWasNotRead() {
        rig.heapBytes = 64 << 20;
        TestClient publisher = rig.client(Hello.of("publisher").keepAlive(1));
        rig.logIsSlow = true;
        for (int i = 0; i < 50; i++) {
            publisher.publish(retained("t", KILOBYTE.repeat(100), 0));
        }
        assertThat(publisher.link().isReading()).isFalse();
        assertThat(rig.heldBytes()).isLessThan(1 << 20);
        rig.passSeconds(10);
        rig.logIsSlow = false;
        rig.passMillis(100);
        publisher.ping();
    }

    @Test
    void theBacklogHoldsFarMoreThan20000SmallMessages() {
        TestClient client = stuck("c", 1);
        TestClient publisher = rig.client("publisher");
        for (int i = 0; i < 10; i++) {
            publisher.pipeline(10_000, n -> message("t", "a small payload", 1));
            rig.passSeconds(1);
        }
        client.link().holdAtMost(Integer.MAX_VALUE);
        assertThat(client.receiveAll()).hasSize(100_000);
    }

    @Test
    void pastTheLimitQos0IsShedAndCountedAndAnythingElseEndsTheSession() {
        rig.limits.put(Limit.BACKLOG_BYTES_PER_CLIENT, 1L << 20);
        TestClient shedding = stuck("shedding", 0);
        TestClient ending = rig.client(Hello.of("ending").receiveMaximum(1)).subscribe("t", 1);
        flood(rig.client("publisher"), 3, 1);
        rig.passSeconds(1);
        rig.passSeconds(1);

        ending.expectPublish();
        assertThat(ending.expectDisconnect()).isEqualTo(0x97);
        assertThat(rig.discards("ending").get(Discard.SESSION_ENDED)).isGreaterThan(900);
        shedding.link().holdAtMost(Integer.MAX_VALUE);
        assertThat(shedding.receiveAll().size() + rig.discards("shedding").get(Discard.SHED))
                .isEqualTo(3000);
        shedding.ping();
    }

    @Test
    void aDurableSubscriberThatNeverReadsSlowsNobodyAndLosesNothing() {
        TestClient client = rig.client(Hello.durable("c")).subscribe("t", 1);
        client.link().holdAtMost(1);
        TestClient publisher = rig.client("publisher");
        flood(publisher, 10, 1);
        assertThat(publisher.poll()).hasSize(10_000);
        assertThat(rig.heldBytes()).isLessThan(2 << 20);
        client.link().holdAtMost(Integer.MAX_VALUE);
        assertThat(client.receiveAll()).hasSize(10_000);
    }

    @Test
    void aLargeMessageIsHeldOnceHoweverManyWaitForIt() {
        rig.heapBytes = 128 << 20;
        List<TestClient> clients =
                IntStream.range(0, 100).mapToObj(i -> stuck("c" + i, 1)).toList();
        rig.client("publisher")
                .publish(Message.to("t").payload(new byte[2 << 20]).build());
        assertThat(rig.heldBytes()).isLessThan(20 << 20);
        for (TestClient client : clients) {
            assertThat(client.receive().message().payload()).hasSize(2 << 20);
        }
    }

    @Test
    @Tag(Rig.SINGLE_NODE)
    void halfSentPacketsCannotExhaustMemory() {
        rig.heapBytes = 128 << 20;
        TestClient healthy = rig.client("healthy");
        for (int i = 0; i < 30; i++) {
            TestClient client = rig.client("c" + i);
            client.send(Arrays.copyOf(HexFormat.of().parseHex("30f0ffff07000174"), 4 << 20));
            assertThat(rig.heldBytes()).isLessThan(60 << 20);
        }
        healthy.ping();
    }

    @Test
    void anIdleClientThatHoldsAFewBytesIsNotTakenForStuck() {
        rig.heapBytes = 128 << 20;
        List<TestClient> idle = List.of(rig.client("idle1"), rig.client("idle2"));
        idle.forEach(client -> client.send(new byte[] {(byte) 0xC0}));
        rig.passSeconds(1);
        IntStream.range(0, 30)
                .forEach(i ->
                        rig.client("c" + i).send(Arrays.copyOf(HexFormat.of().parseHex("30f0ffff07000174"), 4 << 20)));
        for (TestClient client : idle) {
            client.send(new byte[] {0});
            client.expect(MqttMessageType.PINGRESP);
        }
    }

    @Test
    void aClientThatNeverReadsItsRepliesIsNotReadEither() {
        TestClient client = stuck("c", 0);
        byte[] pings = HexFormat.of().parseHex("c000".repeat(30_000));
        IntStream.range(0, 100).forEach(i -> client.send(pings));
        assertThat(client.link().isReading()).isFalse();
        assertThat(rig.heldBytes()).isLessThan(1 << 20);
    }
}
