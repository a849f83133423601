package dev.nightjar.cluster.internal.replica;

import dev.nightjar.internal.store.StoreUsage;
import dev.nightjar.mqtt.codec.Reader;
import dev.nightjar.mqtt.codec.Writer;

/**
 * What a node says about its disk in each of its entries.
 *
 * @param usage how full its store is
 * @param snapshotBytes the most that the log should grow between two snapshots
 */
public record NodeReport(StoreUsage usage, long snapshotBytes) {
    public static final NodeReport NONE = new NodeReport(new StoreUsage(0, Long.MAX_VALUE, 0), Long.MAX_VALUE);

    Writer write(Writer out) {
        return out.i64(usage.usedBytes())
                .i64(usage.capacityBytes())
                .i64(usage.reserveBytes())
                .i64(snapshotBytes);
    }

    static NodeReport read(Reader in, boolean hasSnapshotBytes) {
        return new NodeReport(
                new StoreUsage(in.i64(), in.i64(), in.i64()), hasSnapshotBytes ? in.i64() : Long.MAX_VALUE);
    }
}
