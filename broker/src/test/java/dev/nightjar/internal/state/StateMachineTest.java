package dev.nightjar.internal.state;

import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.internal.origin.Origin;
import dev.nightjar.internal.origin.SessionKind;
import dev.nightjar.internal.queue.Page;
import dev.nightjar.internal.store.MemoryStore;
import dev.nightjar.internal.time.BrokerTime;
import java.util.List;
import org.junit.jupiter.api.Test;

class StateMachineTest {
    @Test
    void aReadIsAnsweredEvenIfItsConnectionHasLostTheSession() {
        var store = new MemoryStore(1 << 20);
        var machine = new StateMachine(
                store, new StateLimits(10, 10, 1 << 20, 0, CommitRules.forHeap(1 << 30)), new BrokerTime(0, 0));
        assertThat(machine.apply(
                                List.of(new Command.ReadQueue(new Origin(7, "c", SessionKind.CLIENT), 3)),
                                new BrokerTime(0, 0),
                                store.room())
                        .effects())
                .contains(new Effect.PageRead(7, new Page(3, List.of(), 3)));
    }
}
