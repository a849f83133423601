package dev.nightjar.cluster.internal.replica;

import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.internal.origin.Origin;
import dev.nightjar.internal.origin.SessionKind;
import dev.nightjar.internal.state.Command;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class SubmissionsTest {
    private final Submissions submissions = new Submissions();

    private void add(String clientId, long bytes) {
        submissions.add(List.of(new Command.QueueRetained(new Origin(1, clientId, SessionKind.CLIENT), "t")), bytes);
    }

    @Test
    void smallCommandsOvertakeOnlyOtherClientsLargeOnesAndOnlyOnceForEach() {
        add("a", 1000);
        add("b", 2000);
        add("a", 1);
        add("bystander", 2);
        assertThat(submissions.take(100).bytes()).isEqualTo(2);
        add("bystander", 4);
        assertThat(Stream.generate(() -> submissions.take(100).bytes()).limit(3))
                .containsExactly(1000L, 5L, 2000L);
        assertThat(submissions.bytes()).isZero();
    }

    @Test
    void clientsThatWereJustAnsweredAreAwaitedForHalfARound() {
        var batching = new Batching(submissions, Duration.ofNanos(1000), 0);
        batching.onEntryApplied(3, 0, 100);
        add("a", 1);
        assertThat(batching.waitNanos(110)).isEqualTo(40);
        add("b", 1);
        add("c", 1);
        assertThat(batching.waitNanos(110)).isZero();
    }
}
