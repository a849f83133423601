package dev.nightjar.util;

import java.util.concurrent.ThreadLocalRandom;

/** The waits between attempts: each is about twice the last, up to a limit. They vary at random, so that many clients do not retry together. */
public final class Backoff {
    private final long firstMillis;
    private final long longestMillis;
    private long ceilingMillis;

    public Backoff(long firstMillis, long longestMillis) {
        this.firstMillis = firstMillis;
        this.longestMillis = longestMillis;
        reset();
    }

    /** Returns how long to wait before the next attempt. */
    public long nextMillis() {
        long waitMillis = ThreadLocalRandom.current().nextLong(ceilingMillis / 2, ceilingMillis + 1);
        ceilingMillis = Math.min(2 * ceilingMillis, longestMillis);
        return waitMillis;
    }

    /** Starts again with the shortest wait, as after a success. */
    public void reset() {
        ceilingMillis = Math.min(firstMillis, longestMillis);
    }
}
