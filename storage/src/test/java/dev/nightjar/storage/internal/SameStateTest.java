package dev.nightjar.storage.internal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.internal.state.Outcome;
import dev.nightjar.internal.state.StateLimits;
import dev.nightjar.internal.state.StateMachine;
import dev.nightjar.internal.store.MemoryStore;
import dev.nightjar.internal.store.Store;
import dev.nightjar.internal.store.StoreUsage;
import dev.nightjar.testing.Rig;
import dev.nightjar.testing.Simulation;
import dev.nightjar.testing.Stores;
import java.nio.file.Path;
import java.util.Set;
import java.util.concurrent.Executors;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SameStateTest {
    @TempDir
    Path directory;

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3, 4})
    void oneCommandStreamLeavesTheSameStateInMemoryAndInRocksDb(long seed) {
        var simulation = new Simulation(seed, Set.of(Simulation.Hazard.SMALL_COMMITS));
        simulation.run(6000);
        StateLimits limits = simulation.rig.bounds();
        var usage = new StoreUsage(0, Long.MAX_VALUE, 0);
        try (Store memory = new MemoryStore(Long.MAX_VALUE);
                Store rocks = new RocksStores().open(directory, 4 << 20, Executors.defaultThreadFactory())) {
            var inMemory = new StateMachine(
                    memory, limits, simulation.rig.history.get(0).time());
            var onDisk = new StateMachine(
                    rocks, limits, simulation.rig.history.get(0).time());
            for (Rig.Batch batch : simulation.rig.history) {
                Outcome expected = inMemory.apply(batch.commands(), batch.time(), usage);
                Outcome actual = onDisk.apply(batch.commands(), batch.time(), usage);
                assertThat(actual.effects())
                        .map(Object::getClass)
                        .isEqualTo(expected.effects().stream()
                                .map(Object::getClass)
                                .toList());
                assertThat(Stores.contents(rocks)).isEqualTo(Stores.contents(memory));
            }
            rocks.reopen();
            assertThat(Stores.contents(rocks)).isNotEmpty().isEqualTo(Stores.contents(simulation.rig.store));
        }
    }
}
