package dev.nightjar.store;

/** How close a store is to its limit. */
public enum Pressure {
    NONE,
    /** Half full: time to say which queues are the largest. */
    RISING,
    /** Messages for the largest queues are refused. */
    HIGH,
    /** Everything that would need more room is refused. */
    FULL;

    public static Pressure of(long usedBytes, long limitBytes) {
        double share = (double) usedBytes / limitBytes;
        return share >= 1 ? FULL : share >= 0.8 ? HIGH : share >= 0.5 ? RISING : NONE;
    }

    public boolean atLeast(Pressure other) {
        return compareTo(other) >= 0;
    }
}
