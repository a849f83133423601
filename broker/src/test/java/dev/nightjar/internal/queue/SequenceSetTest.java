package dev.nightjar.internal.queue;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.BitSet;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class SequenceSetTest {
    @Property(tries = 300, seed = "1")
    void agreesWithABitSet(@ForAll long seed) {
        var random = new Random(seed);
        var set = new SequenceSet();
        var model = new BitSet();
        for (int i = 0; i < 100; i++) {
            int start = random.nextInt(60);
            int stop = start + random.nextInt(6);
            if (random.nextBoolean()) {
                set.add(start, stop);
                model.set(start, stop);
            } else {
                set.remove(start, stop);
                model.clear(start, stop);
            }
            int probe = random.nextInt(70);
            assertThat(set.size()).isEqualTo(model.cardinality());
            assertThat(set.isEmpty()).isEqualTo(model.isEmpty());
            assertThat(set.copy().contains(probe)).isEqualTo(model.get(probe));
            assertThat(set.count(probe, probe + 9L))
                    .isEqualTo(model.get(probe, probe + 9).cardinality());
            assertThat(set.firstAbsent(probe)).isEqualTo(model.nextClearBit(probe));
            assertThat(set.firstPresent(probe))
                    .isEqualTo(model.nextSetBit(probe) < 0 ? Long.MAX_VALUE : model.nextSetBit(probe));
        }
    }
}
