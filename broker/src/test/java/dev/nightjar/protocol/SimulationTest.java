package dev.nightjar.protocol;

import dev.nightjar.testing.Simulation;
import java.util.stream.LongStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class SimulationTest {
    /** Run more with -Dseeds=N. */
    static LongStream seeds() {
        return LongStream.range(0, Long.getLong("seeds", 30));
    }

    @ParameterizedTest(name = "seed {0}")
    @MethodSource("seeds")
    void promisesHoldThroughDisconnectsAndASlowLog(long seed) {
        new Simulation(seed, false).run(6000);
    }

    @ParameterizedTest(name = "seed {0}")
    @MethodSource("seeds")
    void promisesHoldThroughDiskFailuresAndPowerLoss(long seed) {
        new Simulation(seed, true).run(6000);
    }
}
