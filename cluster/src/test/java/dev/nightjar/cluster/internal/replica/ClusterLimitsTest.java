package dev.nightjar.cluster.internal.replica;

import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.internal.state.CommitRules;
import dev.nightjar.internal.state.StateLimits;
import dev.nightjar.internal.store.StoreUsage;
import dev.nightjar.internal.time.BrokerTime;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

class ClusterLimitsTest {
    private static final long MIB = 1 << 20;

    private final NodeTable table = new NodeTable();
    private final ClusterLimits limits = new ClusterLimits(table);

    ClusterLimitsTest() {
        table.version = ClusterVersion.latest();
        table.voters = Set.of("a", "b", "c");
    }

    /** The node has a heap and a store of this size, and holds 10 MiB. */
    private NodeTable.Node join(String name, long sizeBytes, long queuedPerSession) {
        var report = new NodeReport(new StoreUsage(10 * MIB, sizeBytes, 0), sizeBytes / 4);
        NodeTable.Node node = table.open(new LogEntry(
                table.version, LogEntry.Kind.JOIN, name, 1, 0, report, new BrokerTime(0, 0), ByteBuffer.allocate(0)));
        node.config = new NodeConfig(
                new StateLimits(sizeBytes / 1024, queuedPerSession, 0, 0, CommitRules.forHeap(sizeBytes)), Map.of());
        table.assignEpoch(node);
        return node;
    }

    @Test
    void aLimitFallsOnlyOnceEveryMemberHasTheLowerOne() {
        join("a", MIB, 10);
        assertThat(limits.limits().queuedPerSession())
                .as("before the others are known")
                .isZero();
        join("b", MIB, 100).nodeEpoch = 0;
        join("c", MIB, 10);
        assertThat(limits.limits().queuedPerSession())
                .as("although that node is away")
                .isEqualTo(100);
        join("b", MIB, 0);
        assertThat(limits.limits().queuedPerSession()).isZero();
        join("b", MIB, 10);
        assertThat(limits.limits().queuedPerSession()).isEqualTo(10);
    }

    @Test
    void aSmallMinorityDoesNotLimitTheOthersUntilTheyNeedItForAQuorum() {
        NodeTable.Node large = join("a", 1000 * MIB, 0);
        join("b", 900 * MIB, 0);
        join("c", 10 * MIB, 0);
        assertThat(limits.usage().capacityBytes()).isEqualTo(900 * MIB);
        assertThat(limits.limits().heapBytes()).isEqualTo(900 * MIB);
        assertThat(limits.snapshotBytes()).isEqualTo(225 * MIB);
        assertThat(limits.outgrowsDisk(10 * MIB)).isTrue();

        large.nodeEpoch = 0;
        assertThat(limits.usage().capacityBytes()).isEqualTo(10 * MIB);
        assertThat(limits.outgrowsDisk(10 * MIB)).isFalse();
        assertThat(ClusterReport.of(table).warnings()).anyMatch(text -> text.contains("node c is nearly full"));
    }

    @Test
    void aSmallMajoritySetsTheLimits() {
        join("a", 1000 * MIB, 0);
        join("b", 64 * MIB, 0);
        join("c", 60 * MIB, 0);
        assertThat(limits.limits().heapBytes()).isEqualTo(60 * MIB);
        assertThat(limits.outgrowsHeap(60 * MIB)).isFalse();
    }
}
