package dev.nightjar.cluster.internal.replica;

import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.internal.time.BrokerTime;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class NodeTableTest {
    private final NodeTable nodeTable = new NodeTable();

    private NodeTable.Node join(int number) {
        NodeTable.Node node = nodeTable.open(new LogEntry(
                ClusterVersion.latest(),
                LogEntry.Kind.JOIN,
                "n" + number,
                1,
                0,
                NodeReport.NONE,
                new BrokerTime(0, 0),
                ByteBuffer.allocate(0)));
        nodeTable.assignEpoch(node);
        return node;
    }

    @Test
    void sixtyOneNodesGetEpochsAndAFurtherOneOnlyOnceAnotherHasLeft() {
        List<NodeTable.Node> joined =
                IntStream.range(0, 61).mapToObj(this::join).toList();
        assertThat(joined).map(node -> node.nodeEpoch).doesNotContain(0).doesNotHaveDuplicates();
        assertThat(join(61).nodeEpoch).isZero();
        joined.get(7).nodeEpoch = 0;
        assertThat(join(61).nodeEpoch).isPositive();
    }
}
