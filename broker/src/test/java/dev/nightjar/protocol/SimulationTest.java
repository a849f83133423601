package dev.nightjar.protocol;

import dev.nightjar.testing.Simulation;
import dev.nightjar.testing.Simulation.Hazard;
import java.util.EnumSet;
import java.util.Set;
import java.util.stream.LongStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class SimulationTest {
    /** Run more with -Dseeds=N. */
    static LongStream seeds() {
        return LongStream.range(0, Long.getLong("seeds", 20));
    }

    @ParameterizedTest(name = "seed {0}")
    @MethodSource("seeds")
    void promisesHoldThroughDisconnectsAndASlowLog(long seed) {
        new Simulation(seed, Set.of()).run(6000);
    }

    @ParameterizedTest(name = "seed {0}")
    @MethodSource("seeds")
    void promisesHoldThroughDiskFailuresAndPowerLoss(long seed) {
        new Simulation(seed, Set.of(Hazard.FAULTS)).run(6000);
    }

    @ParameterizedTest(name = "seed {0}")
    @MethodSource("seeds")
    void promisesHoldWhenWorkIsSpreadOverCommits(long seed) {
        new Simulation(seed, seed % 2 == 0 ? Set.of(Hazard.SMALL_COMMITS) : Set.of(Hazard.SMALL_COMMITS, Hazard.FAULTS))
                .run(6000);
    }

    @ParameterizedTest(name = "seed {0}")
    @MethodSource("seeds")
    void promisesHoldInAFullStore(long seed) {
        new Simulation(seed, seed % 2 == 0 ? Set.of(Hazard.FULL_STORE) : EnumSet.allOf(Hazard.class)).run(6000);
    }
}
