package dev.nightjar.cluster.replica;

import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.internal.store.Room;
import dev.nightjar.internal.time.BrokerTime;
import dev.nightjar.mqtt.codec.Bytes;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class RosterTest {
    private final Roster roster = new Roster();

    private Roster.Node join(int number) {
        Roster.Node node = roster.open(new LogEntry(
                LogEntry.Kind.JOIN, "n" + number, 1, 0, new Room(0, 1, 0), new BrokerTime(0, 0), Bytes.NONE));
        roster.seat(node);
        return node;
    }

    @Test
    void sixtyOneNodesGetSeatsAndAFurtherOneOnlyOnceAnotherHasLeft() {
        List<Roster.Node> seated = IntStream.range(0, 61).mapToObj(this::join).toList();
        assertThat(seated).map(node -> node.nodeEpoch).doesNotContain(0).doesNotHaveDuplicates();
        assertThat(join(61).nodeEpoch).isZero();
        seated.get(7).nodeEpoch = 0;
        assertThat(join(61).nodeEpoch).isPositive();
    }
}
