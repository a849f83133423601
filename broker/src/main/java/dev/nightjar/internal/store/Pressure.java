package dev.nightjar.internal.store;

/** How close a store is to its limit. */
public enum Pressure {
    NONE,
    /** At least half full. The log names the largest queues. */
    RISING,
    /** Messages for the largest queues are refused. */
    HIGH,
    /** Everything that would need more room is refused. */
    FULL;

    public boolean atLeast(Pressure other) {
        return compareTo(other) >= 0;
    }
}
