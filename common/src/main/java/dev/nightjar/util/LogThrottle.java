package dev.nightjar.util;

/** Spaces out a log line that could otherwise repeat without end. Threads that race may each get one line through. */
public final class LogThrottle {
    private final long intervalMillis;
    private volatile long quietUntilMillis = Long.MIN_VALUE;

    public LogThrottle(long intervalMillis) {
        this.intervalMillis = intervalMillis;
    }

    /** Like {@link #allows(long)}, by the system's monotonic clock. */
    public boolean allowsNow() {
        return allows(System.nanoTime() / 1_000_000);
    }

    /** Tells whether the line may be logged at this time of a monotonic clock, and if so begins the next interval. */
    public boolean allows(long nowMillis) {
        boolean allowed = nowMillis >= quietUntilMillis;
        if (allowed) {
            quietUntilMillis = nowMillis + intervalMillis;
        }
        return allowed;
    }
}
