package dev.nightjar.state;

import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.io.Moment;
import dev.nightjar.queue.Page;
import dev.nightjar.store.MemoryStore;
import java.util.List;
import org.junit.jupiter.api.Test;

class StateMachineTest {
    @Test
    void aReadIsAnsweredEvenIfItsConnectionHasLostTheSession() {
        var store = new MemoryStore(1 << 20);
        var machine =
                new StateMachine(store, new Bounds(10, 10, 1 << 20, 0, CommitRules.forHeap(1 << 30)), new Moment(0, 0));
        assertThat(machine.apply(List.of(new Command.Read(new Origin(7, "c"), 3)), new Moment(0, 0), store.room())
                        .effects())
                .contains(new Effect.Loaded(7, new Page(3, List.of(), 3)));
    }
}
