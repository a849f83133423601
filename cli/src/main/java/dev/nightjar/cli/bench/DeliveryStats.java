package dev.nightjar.cli.bench;

import java.util.BitSet;
import java.util.concurrent.TimeUnit;
import org.HdrHistogram.Histogram;

/** Counts messages, duplicates and misordered deliveries. Only the client loop changes it. */
final class DeliveryStats {
    /** In nanoseconds. */
    final Histogram latencies = new Histogram(TimeUnit.HOURS.toNanos(1), 2);

    long sent;
    long acknowledged;
    long refused;
    long delivered;
    long duplicates;
    long misordered;
    long corrupt;

    /** Counts a delivery, and returns false for a duplicate. {@code seen} holds the sequence numbers received before. */
    boolean count(BitSet seen, int sequence, int latestBefore, long latencyNanos) {
        if (seen.get(sequence)) {
            duplicates++;
            return false;
        }
        seen.set(sequence);
        delivered++;
        misordered += sequence < latestBefore ? 1 : 0;
        latencies.recordValue(Math.clamp(latencyNanos, 0, latencies.getHighestTrackableValue()));
        return true;
    }

    /** Returns a copy for another thread, and starts a new interval of latencies. */
    DeliveryStats snapshot() {
        var copy = new DeliveryStats();
        copy.latencies.add(latencies);
        latencies.reset();
        copy.sent = sent;
        copy.acknowledged = acknowledged;
        copy.refused = refused;
        copy.delivered = delivered;
        copy.duplicates = duplicates;
        copy.misordered = misordered;
        copy.corrupt = corrupt;
        return copy;
    }
}
