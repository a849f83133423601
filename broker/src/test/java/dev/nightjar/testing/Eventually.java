package dev.nightjar.testing;

import java.util.concurrent.TimeUnit;

/** Waits for what real threads and processes bring about. */
public final class Eventually {
    private Eventually() {}

    /** Something that throws until it holds. */
    public interface Check {
        void run() throws Exception;
    }

    public static void holds(Check check) throws Exception {
        for (long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(40); ; Thread.sleep(20)) {
            try {
                check.run();
                return;
            } catch (AssertionError | RuntimeException e) {
                if (System.nanoTime() - deadline > 0) {
                    throw e;
                }
            }
        }
    }
}
