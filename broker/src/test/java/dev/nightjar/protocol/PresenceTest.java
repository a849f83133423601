package dev.nightjar.protocol;

import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.access.Action;
import dev.nightjar.access.Rules;
import dev.nightjar.internal.state.StateView;
import dev.nightjar.testing.Delivery;
import dev.nightjar.testing.Hello;
import dev.nightjar.testing.Rig;
import dev.nightjar.testing.TestClient;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PresenceTest {
    private static final String ALL = "$SYS/brokers/+/clients/+/+";

    private final Rig rig = new Rig();

    private static List<String> events(TestClient watcher) {
        return watcher.receiveAll().stream()
                .map(event -> event.message().topic().replaceFirst(".*?/clients/", ""))
                .toList();
    }

    @ParameterizedTest
    @ValueSource(strings = {ALL, "$SYS/#", "$SYS/brokers/#", "$SYS/+/+/+/a/+/#", "$share/g/" + ALL})
    void eachConnectAndDisconnectIsPublishedInOrder(String filter) {
        TestClient watcher = rig.client("watcher").subscribe(filter, 1);
        rig.client("a");
        rig.client("a").disconnect();
        assertThat(events(watcher)).containsExactly("a/connected", "a/disconnected", "a/connected", "a/disconnected");
    }

    @Test
    void aClientIdFillsOneLevelAndStaysText() {
        TestClient watcher = rig.client("watcher").subscribe("$SYS/brokers/+/clients/+/disconnected", 2);
        rig.client(Hello.of("a/+#%\"").level(4).user("ann", "")).close();
        Delivery event = watcher.receive();
        assertThat(event.qos()).isOne();
        assertThat(event.message().topic()).endsWith("/clients/a%2F%2B%23%25\"/disconnected");
        assertThat(event.text())
                .contains(
                        "\"clientid\":\"a/+#%\\u0022\",\"username\":\"ann\"",
                        "\"sockport\":1883,\"proto_ver\":4", "\"reason\":\"tcp_closed\"");
    }

    @Test
    void theAccessRulesApplyAndNoClientCanForgeAnEvent() {
        rig.policy = client -> Rules.builder()
                .allowEverywhere(Action.SUBSCRIBE.and(Action.PUBLISH))
                .allow(Action.RECEIVE, "$SYS/brokers/+/clients/seen/+")
                .build();
        TestClient watcher = rig.client("watcher").subscribe(ALL, 1);
        assertThat(rig.client("hidden").publish("$SYS/brokers/nightjar/clients/seen/disconnected", "{}", 1))
                .isEqualTo(0x87);
        rig.client("seen");
        assertThat(events(watcher)).containsExactly("seen/connected");
    }

    @Test
    @Tag(Rig.SINGLE_NODE)
    void aDurableWatcherHearsOfEveryConnectionThatACrashEndedEvenOfEarlierOnes() {
        rig.commitAllowanceBytes = 3000;
        List<String> ids = IntStream.range(0, 40).mapToObj(i -> "early" + i).toList();
        ids.forEach(rig::client);
        rig.client(Hello.durable("watcher"))
                .subscribe("$SYS/brokers/+/clients/+/disconnected", 1)
                .disconnect();
        rig.client("late");
        rig.crash();
        assertThat(events(rig.client(Hello.durable("watcher"))))
                .containsExactlyInAnyOrderElementsOf(Stream.concat(ids.stream(), Stream.of("watcher", "late"))
                        .map(id -> id + "/disconnected")
                        .toList());
    }

    @Test
    @Tag(Rig.SINGLE_NODE)
    void nothingIsStoredWithoutASubscriber() {
        rig.client(Hello.durable("watcher"))
                .subscribe("$SYS/broker/#", 1)
                .subscribe(ALL, 1)
                .unsubscribe(ALL);
        rig.client("a");
        rig.crash();
        assertThat(rig.inspect(StateView::endedSessions)).isEmpty();
    }
}
