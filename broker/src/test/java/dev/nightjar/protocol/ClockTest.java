package dev.nightjar.protocol;

import static dev.nightjar.testing.Packets.message;
import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.api.Message;
import dev.nightjar.testing.Hello;
import dev.nightjar.testing.Rig;
import dev.nightjar.testing.TestClient;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Deadlines follow the time that passes, whatever the time of day does. */
class ClockTest {
    private static final long TWO_HOURS = TimeUnit.HOURS.toMillis(2);

    private final Rig rig = new Rig();

    private void leaveWithAMessageForAnHour() {
        rig.client(Hello.durable("away")).subscribe("t", 1).disconnect();
        rig.client("publisher")
                .publish(Message.to("t").expiry(Duration.ofHours(1)).build());
    }

    private void assertTimeLeft(long seconds) {
        TestClient back = rig.client(Hello.durable("away"));
        assertThat(back.sessionPresent()).isTrue();
        assertThat(back.receive().message().expiry()).hasValue(Duration.ofSeconds(seconds));
    }

    @ParameterizedTest
    @ValueSource(ints = {1, -1})
    void aJumpNeitherEndsNorProlongsASessionOrItsMessages(int direction) {
        leaveWithAMessageForAnHour();
        rig.jumpWallClock(direction * TWO_HOURS);
        for (int second = 0; second < 30; second++) {
            rig.passSeconds(1);
        }
        assertTimeLeft(3570);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, -1})
    void aJumpNeitherHastensNorHoldsBackAWill(int direction) {
        TestClient watcher = rig.client("watcher").subscribe("status", 1);
        rig.client(Hello.durable("mortal").will(message("status", "gone", 1), 5))
                .close();
        rig.jumpWallClock(direction * TWO_HOURS);
        rig.passSeconds(4);
        watcher.expectNothing();
        rig.passSeconds(1);
        assertThat(watcher.receiveTexts()).containsExactly("gone");
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, -1})
    @Tag(Rig.SINGLE_NODE)
    void aRestartAfterAJumpCountsOnlyTheTimeThatTheBrokerWasDown(int direction) {
        leaveWithAMessageForAnHour();
        rig.jumpWallClock(direction * TWO_HOURS);
        rig.crashFor(600_000, 0);
        assertTimeLeft(3000);
    }

    @Test
    @Tag(Rig.SINGLE_NODE)
    void aMachineThatForgetsTheDateGoesOnFromWhereItWas() {
        leaveWithAMessageForAnHour();
        long decades = TimeUnit.DAYS.toMillis(10_000);
        rig.crashFor(600_000, -decades);
        rig.jumpWallClock(decades);
        assertTimeLeft(3600);
    }
}
