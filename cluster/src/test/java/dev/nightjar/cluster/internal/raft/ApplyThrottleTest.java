package dev.nightjar.cluster.internal.raft;

import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.internal.commitlog.CommitLog;
import dev.nightjar.internal.state.Effect;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class ApplyThrottleTest {
    @Test
    void applyingWaitsOnceTheLoopsAreAWindowBehind() throws InterruptedException {
        var caughtUp = new CompletableFuture<Void>();
        var throttle = new ApplyThrottle(new CommitLog.Listener() {
            @Override
            public void committed(List<Effect> effects, long bytes) {}

            @Override
            public CompletableFuture<Void> caughtUp() {
                return caughtUp;
            }
        });
        throttle.applied(4 << 20);
        throttle.applied((4 << 20) - 1);
        var applying = new Thread(() -> throttle.applied(1));
        applying.start();
        while (applying.getState() != Thread.State.WAITING) {
            assertThat(applying.isAlive()).isTrue();
        }
        caughtUp.complete(null);
        applying.join();
    }
}
