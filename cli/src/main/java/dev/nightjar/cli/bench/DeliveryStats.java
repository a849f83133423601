package dev.nightjar.cli.bench;

import java.util.BitSet;
import java.util.concurrent.TimeUnit;
import org.HdrHistogram.Histogram;

/** Checks each delivery for duplicates and order, and counts. Only the client loop uses it. */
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

    /** Counts a delivery, given what its audience has had from that publisher, and tells whether it is the first. */
    boolean count(BitSet seen, int sequence, int latestBefore, long latencyNanos) {
        if (seen.get(sequence)) {
            duplicates++;
            return false;
        }
        seen.set(sequence);
        delivered++;
        misordered += sequence < latestBefore ? 1 : 0;
        latencies.recordValue(Math.max(0, Math.min(latencyNanos, latencies.getHighestTrackableValue())));
        return true;
    }
}
