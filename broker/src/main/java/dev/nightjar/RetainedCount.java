package dev.nightjar;

import dev.nightjar.internal.state.RetainedCounter;
import dev.nightjar.internal.state.StateView;
import dev.nightjar.internal.time.Clock;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;

/** Has the retained messages counted again when their count is not exact. Long scans run seldom, and nobody waits for them. */
final class RetainedCount {
    private static final long QUICK_MILLIS = 50;
    /** How long one slice of a scan holds up commits. */
    private static final long SLICE_MILLIS = 10;

    private static final int ONE_PART_IN = 50;

    private final Inspector inspector;
    private final Executor background;
    private final AtomicBoolean scanning = new AtomicBoolean();
    private volatile long scanMillis;
    private volatile long scannedAtMillis;

    RetainedCount(Inspector inspector, Executor background) {
        this.inspector = inspector;
        this.background = background;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // After a failure, the next call tries again.
    long get() {
        RetainedCounter.Count count = inspector.read(StateView::retainedCount);
        if (!count.exact() && (!count.scanned() || scanMillis <= QUICK_MILLIS)) {
            scan();
            return inspector.read(StateView::retainedCount).value();
        }
        if (!count.exact()
                && Clock.SYSTEM.steadyMillis() - scannedAtMillis >= ONE_PART_IN * scanMillis
                && scanning.compareAndSet(false, true)) {
            CompletableFuture.runAsync(this::scan, background).whenComplete((done, failure) -> scanning.set(false));
        }
        return count.value();
    }

    private synchronized void scan() {
        var workMillis = new AtomicLong();
        for (boolean done = false; !done; ) {
            done = inspector.read(view -> {
                long began = Clock.SYSTEM.steadyMillis();
                boolean complete = view.retainedCount().exact()
                        || view.recountRetained(() -> Clock.SYSTEM.steadyMillis() - began < SLICE_MILLIS);
                workMillis.addAndGet(Clock.SYSTEM.steadyMillis() - began);
                return complete;
            });
        }
        scanMillis = workMillis.get();
        scannedAtMillis = Clock.SYSTEM.steadyMillis();
    }
}
