package dev.nightjar.protocol;

import static dev.nightjar.testing.Packets.message;
import static dev.nightjar.testing.Packets.retained;
import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.api.Message;
import dev.nightjar.testing.FlakyStore;
import dev.nightjar.testing.Hello;
import dev.nightjar.testing.Packets;
import dev.nightjar.testing.Rig;
import dev.nightjar.testing.TestClient;
import java.time.Duration;
import java.util.HexFormat;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WillTest {
    private static final Message OFFLINE = retained("status", "offline", 1);

    private final Rig rig = new Rig();
    private final TestClient watcher = rig.client(Hello.durable("watcher")).subscribe("status", 1);

    @ParameterizedTest
    @CsvSource({"drop, 1", "e000, 0", "e00104, 1", "e00180, 1", "0000, 1", "silence, 1"})
    void v5_3_1_2_8_10_onlyANormalDisconnectWithdrawsTheWill(String ending, int wills) {
        TestClient client = rig.client(Hello.of("c").keepAlive(2).will(OFFLINE, 0));
        switch (ending) {
            case "drop" -> client.close();
            case "silence" -> rig.passSeconds(3);
            default -> client.send(HexFormat.of().parseHex(ending));
        }
        assertThat(watcher.receiveAll()).hasSize(wills);
        assertThat(rig.client("later").subscribe("status", 0).receiveAll())
                .as("retained [MQTT-3.1.2-15]")
                .hasSize(wills);
    }

    @ParameterizedTest
    @CsvSource({"10, 60, 10", "60, 10, 10"})
    void v5_3_1_2_8_theWillGoesOutAfterItsDelayOrWhenTheSessionEnds(int delay, int expiry, int due) {
        rig.client(Hello.of("c")
                        .expiry(expiry)
                        .will(Message.to("status").expiry(Duration.ofSeconds(5)).build(), delay))
                .close();
        rig.passMillis(1000L * due - 1);
        watcher.expectNothing();
        rig.passMillis(1);
        assertThat(watcher.receive().message().expiry())
                .as("its lifetime begins now")
                .hasValue(Duration.ofSeconds(5));
        rig.passSeconds(100);
        watcher.expectNothing();
    }

    @Test
    void v5_3_1_3_9_resumingInTimeCancelsTheWill() {
        rig.client(Hello.durable("c").will(OFFLINE, 10)).close();
        rig.passSeconds(9);
        rig.client(Hello.durable("c").will(OFFLINE, 10));
        rig.client(Hello.durable("c"));
        rig.passSeconds(100);
        watcher.expectNothing();
    }

    @Test
    void cleanStartEndsTheSessionAndSoPublishesItsDelayedWill() {
        rig.client(Hello.durable("c").will(OFFLINE, 10)).close();
        rig.client("c");
        assertThat(watcher.receiveTexts()).containsExactly("offline");
    }

    @Test
    void aWillDueOnTakeoverPrecedesTheNewConnectionsMessages() {
        rig.client(Hello.of("c").level(4).will(OFFLINE, 0));
        rig.open()
                .send(
                        Hello.of("c").will(OFFLINE, 0).build(),
                        Packets.publish(retained("status", "online", 1), 1, false));
        assertThat(watcher.receiveTexts()).containsExactly("offline", "online");
        assertThat(rig.client("later").subscribe("status", 0).receiveTexts()).containsExactly("online");
    }

    @Test
    void willsOwedAtACrashGoOutOnceAfterTheRestart() {
        rig.client(Hello.of("transient").will(message("status", "transient", 1), 0));
        rig.client(Hello.durable("delayed").will(message("status", "delayed", 1), 30));
        rig.client(Hello.of("withdrawn").will(OFFLINE, 0)).disconnect();
        rig.crash();
        rig.crash();
        TestClient again = rig.client(Hello.durable("watcher"));
        assertThat(again.receiveTexts()).containsExactly("transient");
        rig.passSeconds(30);
        assertThat(again.receiveTexts()).containsExactly("delayed");
    }

    @Test
    @Tag(Rig.SINGLE_NODE)
    void moreWillsThanOneBatchShouldHoldAllGoOut() {
        for (int i = 0; i < 200; i++) {
            rig.client(Hello.of("c" + i).will(message("status", "x".repeat(60_000), 1), 0));
        }
        int batches = rig.history.size();
        rig.crash();
        assertThat(rig.history.size()).isGreaterThan(batches);
        assertThat(rig.client(Hello.durable("watcher")).receiveAll()).hasSize(200);
    }

    @Test
    void aWillIsQueuedEvenWhereMessagesAreRefusedForLackOfRoom() {
        var small = new Rig();
        small.store = new FlakyStore(1 << 20);
        small.client(Hello.durable("reader")).subscribe("t", 1).disconnect();
        TestClient mortal = small.client(Hello.of("mortal").will(message("t", "gone", 1), 0));
        int answer = 0;
        for (int i = 0; i < 110 && answer == 0; i++) {
            answer = mortal.publish("t", "x".repeat(10_000), 1);
        }
        assertThat(answer).isEqualTo(0x97);
        mortal.close();
        assertThat(small.client(Hello.durable("reader")).receiveTexts()).endsWith("gone");
    }
}
