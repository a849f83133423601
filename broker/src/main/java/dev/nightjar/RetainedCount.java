package dev.nightjar;

import dev.nightjar.log.Clock;
import dev.nightjar.state.StateView;
import dev.nightjar.wire.Bytes;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;

/** Writing a retained message reads nothing, so counting them means a scan. Long scans run seldom, and nobody waits for them. */
final class RetainedCount {
    private static final long QUICK_MILLIS = 50;
    private static final int FEW = 10_000;
    private static final int ONE_PART_IN = 50;

    private record Count(long value, long version, long tookMillis, long atMillis) {}

    private final Inspector inspector;
    private final Executor background;
    private final AtomicBoolean counting = new AtomicBoolean();
    private volatile Count latest = new Count(0, -1, 0, 0);

    RetainedCount(Inspector inspector, Executor background) {
        this.inspector = inspector;
        this.background = background;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // After a failure, the next call tries again.
    long get() {
        long version = inspector.read(StateView::retainedVersion);
        Count known = latest;
        if (version != known.version && known.tookMillis <= QUICK_MILLIS) {
            scan(version);
        } else if (version != known.version
                && Clock.SYSTEM.steadyMillis() - known.atMillis >= ONE_PART_IN * known.tookMillis
                && counting.compareAndSet(false, true)) {
            CompletableFuture.runAsync(() -> scan(version), background)
                    .whenComplete((done, failure) -> counting.set(false));
        }
        return latest.value;
    }

    private void scan(long version) {
        long beganMillis = Clock.SYSTEM.steadyMillis();
        long value = inspector
                .list(Bytes.NONE, StateView::countRetained)
                .mapToLong(Integer::longValue)
                .sum();
        long nowMillis = Clock.SYSTEM.steadyMillis();
        // A few topics are counted afresh each time, even if a busy machine made that slow once.
        latest = new Count(value, version, value < FEW ? 0 : nowMillis - beganMillis, nowMillis);
    }
}
