package dev.nightjar.internal.commitlog;

import dev.nightjar.admin.Metric;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;

/** Counts commits and the time that they take. */
public final class CommitTimes {
    private final LongAdder commits = new LongAdder();
    private final LongAdder nanos = new LongAdder();

    public void finished(long startedAtNanos) {
        commits.increment();
        nanos.add(System.nanoTime() - startedAtNanos);
    }

    public Map<Metric, Long> metrics() {
        return Map.of(Metric.COMMITS, commits.sum(), Metric.COMMIT_MICROSECONDS, nanos.sum() / 1000);
    }
}
