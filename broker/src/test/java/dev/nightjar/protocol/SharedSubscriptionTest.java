package dev.nightjar.protocol;

import static dev.nightjar.testing.Packets.message;
import static dev.nightjar.testing.Packets.retained;
import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.api.Discard;
import dev.nightjar.testing.Hello;
import dev.nightjar.testing.Rig;
import dev.nightjar.testing.TestClient;
import io.netty.handler.codec.mqtt.MqttMessage;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SharedSubscriptionTest {
    private static final String JOBS = "$share/workers/jobs/#";

    private final Rig rig = new Rig();
    private final TestClient publisher = rig.client("publisher");

    private void publish(int count, int qos) {
        publisher.pipeline(count, i -> message("jobs/x", "job " + i, qos));
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 2})
    void eachGroupGetsEachMessageOnceAndMembersShareTheWork(int qos) {
        publisher.publish(retained("jobs/old", "no retained messages", 1));
        TestClient first = rig.client("first").subscribe(JOBS, 2);
        TestClient second = rig.client(Hello.of("second").level(4)).subscribe(JOBS, 2);
        TestClient other = rig.client("other").subscribe("$share/audit/jobs/#", 2);
        publish(10, qos);
        List<String> firsts = first.receiveTexts();
        assertThat(firsts).hasSize(5);
        assertThat(second.receiveTexts()).hasSize(5).doesNotContainAnyElementsOf(firsts);
        assertThat(other.receiveTexts()).hasSize(10);
    }

    @Test
    void workIsNotStrandedWithStuckOrOfflineMembers() {
        rig.client(Hello.durable("offline")).subscribe(JOBS, 1).disconnect();
        TestClient stuck = rig.client(Hello.of("stuck").receiveMaximum(2)).subscribe(JOBS, 1);
        TestClient working = rig.client(Hello.of("working").receiveMaximum(1)).subscribe(JOBS, 1);
        publish(100, 1);
        assertThat(working.receiveAll()).hasSize(98);
        assertThat(stuck.poll()).hasSize(2);
        rig.client(Hello.durable("offline")).expectNothing();
    }

    @ParameterizedTest
    @CsvSource({"1, 2", "2, 0"})
    void v5_4_8_2_5_anEndedSessionHandsOnQos1ButNeverABegunQos2(int qos, int handedOn) {
        TestClient leaving = rig.client("leaving").subscribe(JOBS, 2);
        publish(3, qos);
        leaving.receive();
        TestClient staying = rig.client("staying").subscribe(JOBS, 2);
        leaving.close();
        assertThat(staying.receiveAll()).hasSize(handedOn);
    }

    @Test
    void v5_4_8_2_4_aDurableMemberKeepsWhatItWasSentAndReturnsTheRest() {
        TestClient away = rig.client(Hello.durable("away")).subscribe(JOBS, 2);
        away.link().holdAtMost(1);
        publisher.publish("jobs/x", "sent", 2);
        publisher.publish("jobs/x", "not sent", 2);
        away.close();
        assertThat(rig.client("other").subscribe(JOBS, 2).receiveTexts()).containsExactly("not sent");
        assertThat(rig.client(Hello.durable("away")).receiveTexts()).containsExactly("sent");
    }

    @Test
    void aGroupWithADurableMemberKeepsItsMessagesThroughACrash() {
        rig.client(Hello.of("transient").receiveMaximum(1)).subscribe(JOBS, 1);
        publish(3, 1);
        rig.client(Hello.durable("durable").receiveMaximum(1)).subscribe(JOBS, 1);
        rig.crash();
        assertThat(rig.client(Hello.durable("durable")).receiveTexts())
                .containsExactlyInAnyOrder("job 0", "job 1", "job 2");
    }

    @Test
    void aGroupOfTransientMembersWritesNothingAndEndsWithItsLast() {
        TestClient member = rig.client(Hello.of("member").receiveMaximum(1)).subscribe(JOBS, 1);
        publish(3, 1);
        assertThat(rig.store.keySpaces()).isEmpty();
        member.expectPublish();
        member.unsubscribe(JOBS);
        assertThat(rig.discards(JOBS)).isEqualTo(Map.of(Discard.SESSION_ENDED, 2L));
    }

    @Test
    @Tag(Rig.SINGLE_NODE)
    void aGroupInMemoryThatNobodyDrainsRefusesPublishers() {
        rig.heapBytes = 64 << 20;
        rig.crash();
        TestClient publisher = rig.client("publisher");
        rig.client(Hello.of("stuck").receiveMaximum(1)).subscribe(JOBS, 1);
        rig.passSeconds(1);
        List<Integer> codes = Stream.generate(() -> {
                    rig.passMillis(50);
                    return publisher.publish("jobs/x", "x".repeat(100_000), 1);
                })
                .limit(80)
                .toList();
        assertThat(codes.indexOf(0x97)).isBetween(60, 75);
        assertThat(publisher.publish(retained("elsewhere", "m", 1))).isZero();
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 70})
    void aMemberThatComesAndGoesUnservedStillGetsEverythingInOrder(int times) {
        rig.client(Hello.durable("c")).subscribe(JOBS, 1).disconnect();
        publish(2000, 1);
        for (int i = 0; i < times; i++) {
            rig.open().send(Hello.durable("c").build(), MqttMessage.DISCONNECT);
        }
        rig.crash();
        assertThat(rig.client(Hello.durable("c")).receiveTexts())
                .isEqualTo(IntStream.range(0, 2000).mapToObj(i -> "job " + i).toList());
        assertThat(rig.store.keySpaces()).doesNotContain("b", "d");
    }

    @Test
    void whatOneMemberCannotReceiveGoesToAnotherAndIsDiscardedOnlyIfNoneCan() {
        TestClient small = rig.client(Hello.of("small").maximumPacketSize(50)).subscribe(JOBS, 1);
        TestClient larger =
                rig.client(Hello.of("larger").maximumPacketSize(500)).subscribe(JOBS, 1);
        publisher.pipeline(7, i -> message("jobs/x", "x".repeat(i == 0 ? 1000 : 100), 1));
        assertThat(larger.receiveAll()).hasSize(6);
        small.expectNothing();
        // It counts for the member that declined it last.
        assertThat(List.of(rig.discards("small"), rig.discards("larger")))
                .containsExactlyInAnyOrder(Map.of(), Map.of(Discard.TOO_LARGE, 1L));
    }

    @Test
    @Tag(Rig.SINGLE_NODE)
    void oneLongJobNeitherStopsAMemberNorPinsWhatItHasFinished() {
        TestClient worker = rig.client(Hello.durable("worker")).subscribe(JOBS, 1);
        publisher.publish("jobs/x", "long", 1);
        worker.expectPublish();
        for (int i = 0; i < 300; i++) {
            publisher.publish("jobs/x", "x".repeat(10_000), 1);
            assertThat(worker.receiveAll()).hasSize(1);
        }
        assertThat(rig.store.keySpaces()).doesNotContain("b").containsOnlyOnce("d");
        assertThat(rig.client(Hello.durable("worker")).receiveTexts()).containsExactly("long");
    }

    @Test
    void aQueueFilterOfEmqxIsASharedSubscription() {
        List<TestClient> members = List.of(
                rig.client("a").subscribe("$queue/jobs/+", 1), rig.client("b").subscribe("$share/$queue/jobs/+", 1));
        TestClient publisher = rig.client("publisher");
        IntStream.range(0, 4).forEach(i -> publisher.publish("jobs/" + i, "" + i, 1));
        assertThat(members)
                .map(TestClient::receiveTexts)
                .noneMatch(List::isEmpty)
                .flatMap(texts -> texts)
                .containsExactlyInAnyOrder("0", "1", "2", "3");
        assertThat(members)
                .map(member -> member.unsubscribe("$queue/jobs/+").getFirst())
                .containsOnly((short) 0);
    }
}
