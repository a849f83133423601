package dev.nightjar.internal.state;

import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.admin.Fate;
import dev.nightjar.internal.observe.Observer;
import dev.nightjar.internal.origin.Origin;
import dev.nightjar.internal.origin.SessionKind;
import dev.nightjar.internal.queue.Page;
import dev.nightjar.internal.store.MemoryStore;
import dev.nightjar.internal.time.BrokerTime;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.testing.Rig;
import dev.nightjar.testing.Simulation;
import dev.nightjar.testing.Stores;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class StateMachineTest {
    @Test
    void aReadIsAnsweredEvenIfItsConnectionHasLostTheSession() {
        var store = new MemoryStore(1 << 20);
        var machine = new StateMachine(
                store, new StateLimits(10, 10, 1 << 20, 0, CommitRules.forHeap(1 << 30)), new BrokerTime(0, 0));
        assertThat(machine.apply(
                                List.of(new Command.ReadQueue(new Origin(7, "c", SessionKind.CLIENT), 3)),
                                new BrokerTime(0, 0),
                                store.usage())
                        .effects())
                .contains(new Effect.PageRead(7, new Page(3, List.of(), 3)));
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 2})
    void anObserverChangesNeitherTheStoreNorTheEffects(long seed) {
        var simulation = new Simulation(seed, Set.of(Simulation.Hazard.SMALL_COMMITS));
        simulation.run(6000);
        BrokerTime start = simulation.rig.history.get(0).time();
        var plainStore = new MemoryStore(Long.MAX_VALUE);
        var observedStore = new MemoryStore(Long.MAX_VALUE);
        var plain = new StateMachine(plainStore, simulation.rig.bounds(), start);
        var observed = new StateMachine(observedStore, simulation.rig.bounds(), start);
        var fates = EnumSet.noneOf(Fate.class);
        observed.view(connection -> "").observe(new Observer() {
            @Override
            public boolean wantsSteps() {
                return true;
            }

            @Override
            public void onStep(MessageView message, String name, Fate fate, Supplier<String> detail) {
                fates.add(fate);
            }
        });

        for (Rig.Batch batch : simulation.rig.history) {
            Outcome expected = plain.apply(batch.commands(), batch.time(), plainStore.usage());
            Outcome actual = observed.apply(batch.commands(), batch.time(), observedStore.usage());
            assertThat(actual.effects()).hasSameSizeAs(expected.effects());
            assertThat(Stores.contents(observedStore)).isEqualTo(Stores.contents(plainStore));
        }
        assertThat(fates).contains(Fate.QUEUED);
    }
}
