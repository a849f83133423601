package dev.nightjar.cli.bench;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.BitSet;
import java.util.List;
import org.junit.jupiter.api.Test;

class DeliveryStatsTest {
    @Test
    void duplicatesAndOvertakingAreToldApart() {
        var stats = new DeliveryStats();
        var seen = new BitSet();
        int latest = 0;
        for (int sequence : new int[] {0, 2, 1, 2, 0, 3}) {
            stats.count(seen, sequence, latest, 1000);
            latest = Math.max(latest, sequence);
        }
        assertThat(List.of(stats.delivered, stats.duplicates, stats.misordered)).containsExactly(4L, 2L, 1L);
    }
}
