package dev.nightjar.cluster.internal.replica;

import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.internal.store.StoreUsage;
import dev.nightjar.internal.time.BrokerTime;
import dev.nightjar.mqtt.codec.Bytes;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class NodeTableTest {
    private final NodeTable nodeTable = new NodeTable();

    private NodeTable.Node join(int number) {
        NodeTable.Node node = nodeTable.open(new LogEntry(
                LogEntry.Kind.JOIN, "n" + number, 1, 0, new StoreUsage(0, 1, 0), new BrokerTime(0, 0), Bytes.NONE));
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
