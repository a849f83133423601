package dev.nightjar.internal.time;

/**
 * A point in time.
 *
 * @param millis the broker's own time, which deadlines follow. It starts as the time of day, but never jumps.
 * @param wallMillis the time of day, which is only shown to people
 */
public record BrokerTime(long millis, long wallMillis) {
    /** Smaller differences come from reading two clocks one after the other. */
    private static final long JUMP_MILLIS = 1000;

    public long skewMillis() {
        return wallMillis - millis;
    }

    /** Tells whether the time of day has jumped since it had another skew. */
    public boolean hasJumpedFrom(long earlierSkewMillis) {
        return Math.abs(skewMillis() - earlierSkewMillis) > JUMP_MILLIS;
    }
}
