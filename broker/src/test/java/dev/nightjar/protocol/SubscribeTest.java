package dev.nightjar.protocol;

import static dev.nightjar.testing.Packets.NO_LOCAL;
import static dev.nightjar.testing.Packets.NO_RETAINED;
import static dev.nightjar.testing.Packets.RETAIN_AS_PUBLISHED;
import static dev.nightjar.testing.Packets.message;
import static dev.nightjar.testing.Packets.retained;
import static io.netty.handler.codec.mqtt.MqttMessageType.PUBLISH;
import static io.netty.handler.codec.mqtt.MqttMessageType.SUBACK;
import static io.netty.handler.codec.mqtt.MqttMessageType.UNSUBACK;
import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.testing.Delivery;
import dev.nightjar.testing.Hello;
import dev.nightjar.testing.Packets;
import dev.nightjar.testing.Rig;
import dev.nightjar.testing.TestClient;
import io.netty.handler.codec.mqtt.MqttMessage;
import io.netty.handler.codec.mqtt.MqttMessageBuilders;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SubscribeTest {
    private final Rig rig = new Rig();

    private TestClient client(boolean durable) {
        return rig.client(durable ? Hello.durable("c") : Hello.of("c"));
    }

    @Test
    void v5_4_7_2_1_leadingWildcardsDoNotMatchDollarTopics() {
        TestClient publisher = rig.client("publisher");
        publisher.publish(retained("$app/x", "retained", 1));
        TestClient wild = rig.client("wild").subscribe("#", 0).subscribe("+/x", 0);
        TestClient exact = rig.client("exact").subscribe("$app/+", 0);
        publisher.publish("$app/x", "live", 1);
        wild.expectNothing();
        assertThat(exact.receiveTexts()).containsExactly("retained", "live");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void v5_3_3_4_2_4_overlappingFiltersGiveOneCopyAtTheHighestQosWithEveryIdentifier(boolean durable) {
        TestClient client = client(durable);
        client.trySubscribe(0, 1, "a/#");
        client.trySubscribe(2, 268_435_455, "a/+");
        client.trySubscribe(1, 0, "+/b");
        rig.client("publisher").publish("a/b", "m", 2);
        assertThat(client.receiveAll()).singleElement().satisfies(delivery -> {
            assertThat(delivery.qos()).isEqualTo(2);
            assertThat(delivery.identifiers()).containsExactlyInAnyOrder(1, 268_435_455);
        });
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void v5_3_8_4_3_subscribingAgainReplacesTheOptions(boolean durable) {
        TestClient client = client(durable);
        TestClient publisher = rig.client("publisher");
        for (int qos : new int[] {2, 0, 1}) {
            client.trySubscribe(qos, qos, "t");
            publisher.publish("t", "m", 2);
            assertThat(client.receiveAll())
                    .extracting(delivery -> delivery.qos() + " " + delivery.identifiers())
                    .containsExactly(qos + " " + (qos == 0 ? List.of() : List.of(qos)));
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void v5_3_8_3_3_noLocalWithholdsOnlyTheClientsOwnMessages(boolean durable) {
        TestClient client = client(durable);
        client.publish(retained("t", "own and retained", 1));
        client.subscribe("t", 1 | NO_LOCAL);
        client.publish("t", "own", 1);
        rig.client("other").publish("t", "other", 1);
        assertThat(client.receiveTexts()).containsExactly("other");

        client.subscribe("+", NO_RETAINED).publish("t", "own through another filter", 1);
        assertThat(client.receiveAll()).extracting(Delivery::qos).containsExactly(0);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void v5_3_3_1_12_13_retainAsPublishedKeepsTheFlagAlsoOnDeletions(boolean durable) {
        TestClient keeping = client(durable).subscribe("t", 1 | RETAIN_AS_PUBLISHED);
        TestClient plain = rig.client("plain").subscribe("t", 1);
        rig.client("publisher")
                .pipeline(
                        3,
                        i -> List.of(retained("t", "m", 1), message("t", "m", 1), retained("t", "", 1))
                                .get(i));
        assertThat(keeping.receiveAll())
                .extracting(delivery -> delivery.message().retain())
                .containsExactly(true, false, true);
        assertThat(plain.receiveAll())
                .extracting(delivery -> delivery.message().retain())
                .containsExactly(false, false, false);
    }

    @ParameterizedTest
    @ValueSource(ints = {3, 4})
    void theBridgeBitGivesNoLocalAndRetainAsPublished(int level) {
        TestClient bridge = rig.open();
        byte[] connect = bridge.encode(Hello.of("bridge").level(level).build());
        connect[level == 3 ? 10 : 8] |= (byte) 0x80;
        bridge.send(connect);
        assertThat(bridge.expectConnack()).isZero();
        bridge.subscribe("t", 1).publish("t", "echo", 1);
        rig.client("other").publish(retained("t", "m", 1));
        assertThat(bridge.receiveAll())
                .extracting(
                        delivery -> delivery.text() + " " + delivery.message().retain())
                .containsExactly("m true");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void v5_3_10_4_2_unsubscribingStopsDeliveries(boolean durable) {
        TestClient client = client(durable).subscribe("t/#", 1);
        assertThat(client.unsubscribe("t/+")).containsExactly((short) 0x11);
        assertThat(client.unsubscribe("t/#")).containsExactly((short) 0);
        assertThat(client.publish("t/x", "m", 1)).isEqualTo(0x10);
        client.expectNothing();
    }

    @Test
    void pipelinedChangesTakeEffectInOrder() {
        TestClient client = rig.client("c");
        MqttMessage unsubscribe = MqttMessageBuilders.unsubscribe()
                .messageId(2)
                .addTopicFilter("t")
                .build();
        client.send(
                Packets.subscribe(1, 0, 0, "t"),
                Packets.publish(message("t", "1", 0), 0, false),
                unsubscribe,
                Packets.publish(message("t", "2", 0), 0, false),
                Packets.subscribe(3, 0, 0, "t"),
                Packets.publish(message("t", "3", 0), 0, false));
        assertThat(client.poll())
                .extracting(packet -> packet.fixedHeader().messageType())
                .containsExactly(SUBACK, PUBLISH, UNSUBACK, SUBACK, PUBLISH);
    }

    @Test
    void aClientMayHave200000SubscriptionsAndNoMore() {
        TestClient client = rig.client("c");
        List<Integer> codes = client.trySubscribe(
                1,
                0,
                IntStream.rangeClosed(0, 200_000).mapToObj(i -> "device/" + i).toArray(String[]::new));
        assertThat(codes.indexOf(0x97)).isEqualTo(200_000);
        client.subscribe("device/7", 0).publish("device/199999", "m", 1);
        assertThat(client.receiveTexts()).containsExactly("m");
    }

    @Test
    void subscriptionsCannotExhaustTheHeap() {
        rig.heapBytes = 3 << 20;
        List<Integer> codes = rig.client("c")
                .trySubscribe(
                        0,
                        0,
                        IntStream.range(0, 200)
                                .mapToObj(i -> i + "/a".repeat(127))
                                .toArray(String[]::new));
        assertThat(codes.indexOf(0x97)).isBetween(50, 100);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void whatIsPublishedAfterASubscribeWasReadReachesItBehindTheSuback(boolean durable) {
        TestClient client = client(durable);
        TestClient publisher = rig.client("publisher");
        rig.logIsSlow = true;
        client.send(Packets.subscribe(1, 1, 0, "t"));
        publisher.send(Packets.publish(message("t", "m", 1), 1, false));
        rig.logIsSlow = false;
        rig.settle();
        client.expect(SUBACK);
        assertThat(client.receiveAll()).extracting(Delivery::qos).containsExactly(1);
    }

    @Test
    void sharedSubscriptionsCountTowardsTheHeapToo() {
        rig.heapBytes = 3 << 20;
        String[] filters =
                IntStream.range(0, 200).mapToObj(i -> "$share/g/" + i).toArray(String[]::new);
        assertThat(IntStream.range(0, 20)
                        .mapToObj(i -> rig.client("c" + i).trySubscribe(0, 0, filters))
                        .flatMap(List::stream))
                .contains(0, 0x97);
    }

    @Test
    void onePacketCannotExhaustTheHeapWithRepeatedFilters() {
        rig.heapBytes = 3 << 20;
        TestClient client = rig.client("c");
        client.send(Packets.subscribe(1, 0, 0, Collections.nCopies(3073, "t").toArray(String[]::new)));
        assertThat(client.expectDisconnect()).isEqualTo(0x97);
    }
}
