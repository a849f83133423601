package dev.nightjar.internal.store;

/**
 * How full a store is.
 *
 * @param capacityBytes the size at which it counts as full
 * @param reserveBytes what it can take beyond that, for what cannot be refused: wills and retained replays
 */
public record StoreUsage(long usedBytes, long capacityBytes, long reserveBytes) {
    /** The share of the capacity at which the pressure becomes {@link Pressure#HIGH}. */
    public static final double HIGH_SHARE = 0.8;

    /** Returns the pressure once some more bytes are written. */
    public Pressure pressure(long addedBytes) {
        double share = (double) (usedBytes + addedBytes) / Math.max(1, capacityBytes);
        return share >= 1
                ? Pressure.FULL
                : share >= HIGH_SHARE ? Pressure.HIGH : share >= 0.5 ? Pressure.RISING : Pressure.NONE;
    }

    public boolean hasReserve(long addedBytes) {
        return usedBytes + addedBytes - reserveBytes < capacityBytes;
    }
}
