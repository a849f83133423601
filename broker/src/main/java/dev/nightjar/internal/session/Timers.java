package dev.nightjar.internal.session;

import static java.util.Objects.requireNonNull;

import java.util.Comparator;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** One loop's pending time-outs. */
final class Timers {
    private final TreeSet<Timer> pending = new TreeSet<>(
            Comparator.<Timer>comparingLong(timer -> timer.atMillis).thenComparingLong(timer -> timer.serial));
    private long serial;

    /** A task that runs once when its time has come, unless it is cancelled first. */
    record Timer(long atMillis, long serial, Runnable task) {}

    Timer at(long steadyMillis, Runnable task) {
        var timer = new Timer(steadyMillis, serial++, task);
        pending.add(timer);
        return timer;
    }

    void cancel(@Nullable Timer timer) {
        if (timer != null) {
            pending.remove(timer);
        }
    }

    void run(long steadyMillis) {
        while (!pending.isEmpty() && pending.first().atMillis <= steadyMillis) {
            requireNonNull(pending.pollFirst()).task.run();
        }
    }
}
