package dev.nightjar.cluster.internal.replica;

import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.testing.Rig;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ClusterClockTest {
    private final Rig leader = new Rig();
    private final Rig follower = new Rig();

    @ParameterizedTest
    @ValueSource(longs = {7_200_000, -7_200_000})
    void aNewLeaderGoesOnWhereTheOldOneWasWhateverItsTimeOfDay(long errorMillis) {
        follower.jumpWallClock(errorMillis);
        var old = new ClusterClock(leader.settings().clock());
        var next = new ClusterClock(follower.settings().clock());
        long stamped = old.nowAsLeader().millis();
        next.observe(stamped, 0, true);
        follower.passSeconds(3);
        assertThat(next.nowAsLeader().millis()).isEqualTo(stamped + 3000);
    }

    @Test
    void afterAllWereDownTheTimeOfDayTellsForHowLong() {
        long stamped = new ClusterClock(leader.settings().clock()).nowAsLeader().millis();
        follower.jumpWallClock(7_200_000);
        follower.passSeconds(600);
        var restarted = new ClusterClock(follower.settings().clock());
        restarted.observe(stamped, 7_200_000, false);
        assertThat(restarted.nowAsLeader().millis()).isEqualTo(stamped + 600_000);
    }
}
