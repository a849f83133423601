package dev.nightjar.cli;

import java.time.Duration;
import java.util.concurrent.locks.LockSupport;

/**
 * Asks for a full collection whenever the heap has grown. The serial collector would otherwise let garbage fill the
 * largest allowed heap first, and keep its young generation small meanwhile, since it resizes that only afterwards.
 */
final class HeapGrowthWatch {
    private static final Duration INTERVAL = Duration.ofMillis(250);

    private HeapGrowthWatch() {}

    static void start() {
        Thread.ofPlatform().name("nightjar-heap").daemon().start(HeapGrowthWatch::watch);
    }

    private static void watch() {
        Runtime runtime = Runtime.getRuntime();
        long heapBytes = runtime.totalMemory();
        while (true) {
            LockSupport.parkNanos(INTERVAL.toNanos());
            if (runtime.totalMemory() > heapBytes) {
                System.gc();
            }
            heapBytes = runtime.totalMemory();
        }
    }
}
