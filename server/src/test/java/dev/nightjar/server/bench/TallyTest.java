package dev.nightjar.server.bench;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.BitSet;
import java.util.List;
import org.junit.jupiter.api.Test;

class TallyTest {
    @Test
    void duplicatesAndOvertakingAreToldApart() {
        var tally = new Tally();
        var seen = new BitSet();
        int latest = 0;
        for (int sequence : new int[] {0, 2, 1, 2, 0, 3}) {
            tally.count(seen, sequence, latest, 1000);
            latest = Math.max(latest, sequence);
        }
        assertThat(List.of(tally.delivered, tally.duplicates, tally.misordered)).containsExactly(4L, 2L, 1L);
    }
}
