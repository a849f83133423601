package dev.nightjar.cli;

import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;

/**
 * Asks for a full collection whenever the heap has grown. The serial collector would otherwise let garbage fill the
 * largest allowed heap first, and keep its young generation small meanwhile, since it resizes that only afterwards.
 * For the same reason this asks for one when young collections follow each other very closely, as they do while
 * passwords are hashed.
 */
final class HeapGrowthWatch {
    private static final Duration INTERVAL = Duration.ofMillis(250);

    private static final Duration SHORT_GAP = Duration.ofMillis(15);
    private static final int SHORT_GAPS_IN_A_ROW = 4;

    private HeapGrowthWatch() {}

    static void start() {
        Thread.ofPlatform().name("nightjar-heap").daemon().start(HeapGrowthWatch::watch);
    }

    private static void watch() {
        Runtime runtime = Runtime.getRuntime();
        long heapBytes = runtime.totalMemory();
        int shortGaps = 0;
        while (true) {
            LockSupport.parkNanos(INTERVAL.toNanos());
            boolean isYoungStillSmall = shortGaps < SHORT_GAPS_IN_A_ROW;
            if (isYoungStillSmall) {
                shortGaps = collectsSoon() ? shortGaps + 1 : 0;
            }
            if (runtime.totalMemory() > heapBytes || (isYoungStillSmall && shortGaps == SHORT_GAPS_IN_A_ROW)) {
                System.gc();
            }
            heapBytes = runtime.totalMemory();
        }
    }

    /** The JVM's own count of collections would cost the memory of its management classes. */
    private static boolean collectsSoon() {
        var canary = new WeakReference<>(new Object());
        LockSupport.parkNanos(SHORT_GAP.toNanos());
        return canary.refersTo(null);
    }
}
