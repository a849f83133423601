package dev.nightjar.protocol;

import static dev.nightjar.testing.Packets.message;
import static dev.nightjar.testing.Packets.retained;
import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.admin.Metric;
import dev.nightjar.api.Message;
import dev.nightjar.internal.state.StateView;
import dev.nightjar.testing.Hello;
import dev.nightjar.testing.Packets;
import dev.nightjar.testing.Rig;
import dev.nightjar.testing.TestClient;
import io.netty.handler.codec.mqtt.MqttMessageType;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Work that is messages times queues is spread over commits, and none of it is lost on the way. */
class BoundedCommitTest {
    private static final int ALLOWANCE_BYTES = 16 << 10;
    private static final int CROWD = 100;

    private final Rig rig = new Rig();

    @BeforeEach
    void useSmallCommits() {
        rig.commitAllowanceBytes = ALLOWANCE_BYTES;
    }

    private List<TestClient> crowd(IntFunction<Hello> hello) {
        return IntStream.range(0, CROWD)
                .mapToObj(i -> rig.client(hello.apply(i)))
                .toList();
    }

    private List<TestClient> crowd() {
        return crowd(i -> Hello.durable("c" + i));
    }

    private void subscribeAndLeave(String filter) {
        crowd().forEach(client -> client.subscribe(filter, 2).disconnect());
    }

    private static List<String> numbers(int count) {
        return IntStream.range(0, count).mapToObj(Integer::toString).toList();
    }

    @Test
    void aFanOutReachesEveryQueueInOrderInSmallWrites() {
        subscribeAndLeave("t/#");
        TestClient publisher = rig.client("publisher");
        publisher.pipeline(
                50,
                i -> Message.to("t/" + i)
                        .payload("" + i)
                        .qos(1 + i % 2)
                        .retain(i % 3 == 0)
                        .build());
        assertThat(publisher.poll()).hasSize(50).allMatch(ack -> Packets.reasonCode(ack) == 0);
        assertThat(rig.store.largestWriteBytes()).isLessThan(3 * ALLOWANCE_BYTES);
        crowd().forEach(client -> assertThat(client.receiveTexts()).isEqualTo(numbers(50)));
    }

    @Test
    @Tag(Rig.SINGLE_NODE)
    void anotherPublisherIsAnsweredWhileAFanOutGoesOn() {
        subscribeAndLeave("t");
        TestClient publisher = rig.client("publisher");
        TestClient bystander = rig.client("bystander");
        rig.stepping = true;
        publisher.pipeline(50, i -> message("t", "" + i, 1 + i % 2));
        commitOnce();
        bystander.send(Packets.publish(retained("other", "x", 1), 1, false));
        commitOnce();
        bystander.expectAck(MqttMessageType.PUBACK, 1);
        publisher.expectNothing();
    }

    private void commitOnce() {
        rig.runTasks();
        rig.commit();
        rig.runTasks();
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3, 4, 5})
    @Tag(Rig.SINGLE_NODE)
    void aFanOutThatACrashInterruptsReachesEachQueueOnce(int commits) {
        subscribeAndLeave("t");
        TestClient publisher = rig.client(Hello.durable("publisher"));
        rig.stepping = true;
        publisher.send(Packets.publish(message("t", "once", 2), 1, false));
        IntStream.range(0, commits).forEach(i -> commitOnce());
        rig.stepping = false;
        rig.crash();
        publisher = rig.client(Hello.durable("publisher"));
        publisher.send(Packets.publish(message("t", "once", 2), 1, true));
        assertThat(publisher.expectAck(MqttMessageType.PUBREC, 1)).isZero();
        crowd().forEach(client -> assertThat(client.receiveTexts()).containsExactly("once"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"drop", "crash", "stop"})
    @Tag(Rig.SINGLE_NODE)
    void aCrowdThatWatchesEachOthersWillsGetsThemAll(String ending) {
        List<TestClient> crowd = crowd(i -> Hello.durable("c" + i).will(message("status/" + i, "" + i, 1), 0));
        crowd.forEach(client -> client.subscribe("status/#", 1));
        switch (ending) {
            case "drop" -> {
                rig.stepping = true;
                crowd.forEach(TestClient::close);
                rig.stepping = false;
                rig.settle();
            }
            case "stop" -> {
                rig.shutDown();
                rig.crash(Integer.MAX_VALUE);
            }
            default -> rig.crash();
        }
        assertThat(rig.store.largestWriteBytes()).isLessThan(5 * ALLOWANCE_BYTES);
        crowd().forEach(client ->
                assertThat(client.receiveTexts()).containsExactlyInAnyOrderElementsOf(numbers(CROWD)));
    }

    @Test
    @Tag(Rig.SINGLE_NODE)
    void aLargeRetainedMessageIsStoredOnceForAllItsReplays() {
        String large = "x".repeat(300_000);
        rig.client("publisher").publish(retained("large", large, 1));
        List<TestClient> crowd = crowd();
        crowd.forEach(client -> client.subscribe("large", 1));
        assertThat(rig.inspect(StateView::metrics).get(Metric.STORE_BYTES)).isLessThan(3L * large.length());
        crowd.forEach(client -> assertThat(client.receiveTexts()).containsExactly(large));
    }

    /** Leaves a crowd's wills stored, behind which that of one more device waits. */
    private void restartWithStoredWills(String lastWillsTopic) {
        crowd(i -> Hello.durable("c" + i).will(message("status/" + i, "gone", 1), 0))
                .forEach(client -> client.subscribe("status/#", 1));
        rig.client(Hello.of("device").will(retained(lastWillsTopic, "offline", 1), 0));
        rig.stepping = true;
        rig.crash();
        IntStream.range(0, 30).forEach(i -> commitOnce());
        assertThat(rig.store.keySpaces()).contains("f");
    }

    @Test
    @Tag(Rig.SINGLE_NODE)
    void aStoredWillDoesNotReplaceANewerRetainedValue() {
        restartWithStoredWills("status/device");
        TestClient again = rig.open();
        again.send(Hello.of("another-id").build(), Packets.publish(retained("status/device", "online", 1), 1, false));
        rig.stepping = false;
        rig.settle();
        assertThat(rig.client("later").subscribe("status/device", 0).receiveTexts())
                .containsExactly("online");
    }

    @Test
    @Tag(Rig.SINGLE_NODE)
    void aClientWithAWillOfItsOwnDoesNotWaitForTheCrowds() {
        restartWithStoredWills("elsewhere");
        TestClient again = rig.open();
        again.send(Hello.of("device").build());
        commitOnce();
        assertThat(again.expectConnack()).isZero();
        assertThat(rig.store.keySpaces()).contains("f");
    }

    @Test
    @Tag(Rig.SINGLE_NODE)
    void largeWillsThatNewConnectionsSetOffAreSpreadOverCommits() {
        crowd(i -> Hello.durable("c" + i).will(retained("status/" + i, "x".repeat(20_000), 1), 60))
                .forEach(TestClient::close);
        rig.stepping = true;
        IntStream.range(0, CROWD).forEach(i -> rig.open().send(Hello.of("c" + i).build()));
        rig.stepping = false;
        rig.settle();
        assertThat(rig.store.largestWriteBytes()).isLessThan(3 * 20_000);
        assertThat(rig.client("later").subscribe("status/#", 0).receiveAll()).hasSize(CROWD);
    }
}
