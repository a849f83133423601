package dev.nightjar.admin;

import dev.nightjar.store.Room;
import java.util.List;
import java.util.OptionalLong;

/**
 * When the store will be full, if the queues that only grow go on as they have.
 *
 * @param bytesPerSecond how fast all such queues together make the store grow
 * @param queues those of removed bridges and feeds, and then those that grow fastest
 */
public record StoreForecast(long usedBytes, long capacityBytes, double bytesPerSecond, List<QueueInfo> queues) {
    /** Returns nothing if no queue only grows. */
    public OptionalLong secondsUntilFull() {
        return secondsUntil((double) capacityBytes);
    }

    /** Returns the time until messages for the largest queues are refused, or nothing if no queue only grows. */
    public OptionalLong secondsUntilRefusals() {
        return secondsUntil(capacityBytes * Room.HIGH_SHARE);
    }

    private OptionalLong secondsUntil(double bytes) {
        return bytesPerSecond > 0
                ? OptionalLong.of((long) (Math.max(0, bytes - usedBytes) / bytesPerSecond))
                : OptionalLong.empty();
    }
}
