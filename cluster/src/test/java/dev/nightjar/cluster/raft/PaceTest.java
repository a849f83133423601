package dev.nightjar.cluster.raft;

import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.internal.commitlog.CommitLog;
import dev.nightjar.internal.state.Effect;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class PaceTest {
    @Test
    void applyingWaitsOnceTheLoopsAreAStretchBehind() throws InterruptedException {
        var caughtUp = new CompletableFuture<Void>();
        var pace = new Pace(new CommitLog.Listener() {
            @Override
            public void committed(List<Effect> effects, long bytes) {}

            @Override
            public CompletableFuture<Void> caughtUp() {
                return caughtUp;
            }
        });
        pace.applied(4 << 20);
        pace.applied((4 << 20) - 1);
        var applying = new Thread(() -> pace.applied(1));
        applying.start();
        while (applying.getState() != Thread.State.WAITING) {
            assertThat(applying.isAlive()).isTrue();
        }
        caughtUp.complete(null);
        applying.join();
    }
}
