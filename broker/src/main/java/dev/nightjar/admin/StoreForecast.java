package dev.nightjar.admin;

import dev.nightjar.internal.store.StoreUsage;
import java.util.List;
import java.util.OptionalLong;

/**
 * When the store will be full, if the queues that only grow go on as they have.
 *
 * @param bytesPerSecond how fast all such queues together make the store grow
 * @param queues those that grow fastest or refuse messages, and then those of removed bridges and feeds
 */
public record StoreForecast(long usedBytes, long capacityBytes, double bytesPerSecond, List<QueueInfo> queues) {
    /** Returns 0 if the store is full, and otherwise nothing if no queue only grows. */
    public OptionalLong secondsUntilFull() {
        return secondsUntil((double) capacityBytes);
    }

    /** Returns the time until messages for the largest queues are refused, in the same way. */
    public OptionalLong secondsUntilRefusals() {
        return secondsUntil(capacityBytes * StoreUsage.HIGH_SHARE);
    }

    private OptionalLong secondsUntil(double bytes) {
        if (usedBytes >= bytes) {
            return OptionalLong.of(0);
        }
        return bytesPerSecond > 0
                ? OptionalLong.of((long) ((bytes - usedBytes) / bytesPerSecond))
                : OptionalLong.empty();
    }
}
