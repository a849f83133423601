package dev.nightjar.cluster.internal.raft;

import dev.nightjar.cluster.internal.replica.NodeReport;
import dev.nightjar.internal.store.Pressure;
import dev.nightjar.internal.store.StoreException;
import dev.nightjar.internal.store.StoreUsage;
import dev.nightjar.storage.internal.ReplicaDirectory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** Keeps the Raft log from taking the room that a snapshot needs, since only a snapshot makes the log shorter. */
final class LogSpace {
    /** The log between two snapshots takes at most one part in this many of the disk. */
    private static final int ONE_PART_IN = 16;

    /** Entries up to this size may use half of the reserve, since they bring about the snapshot or empty the queues. */
    private static final int SMALL_ENTRY_BYTES = 16 << 10;

    private static final long PATIENCE_MILLIS = 5000;
    private static final long PRESSED_MILLIS = 1000;
    private static final long POLL_MILLIS = 5;

    private final ReplicaDirectory directory;
    private final long wantedSnapshotBytes;
    private final Runnable onWaiting;
    private volatile boolean outgrown;
    private volatile boolean pressed;
    private volatile boolean exhausted;

    /** The task is run whenever an entry waits for room, so that the log is purged in time. */
    LogSpace(ReplicaDirectory directory, long wantedSnapshotBytes, Runnable onWaiting) {
        this.directory = directory;
        this.wantedSnapshotBytes = wantedSnapshotBytes;
        this.onWaiting = onWaiting;
    }

    NodeReport report() {
        StoreUsage usage = directory.store().usage();
        return new NodeReport(usage, Math.min(wantedSnapshotBytes(usage), directory.reachableBytes() / ONE_PART_IN));
    }

    private long wantedSnapshotBytes(StoreUsage usage) {
        return Math.max(wantedSnapshotBytes, usage.usedBytes() / 2);
    }

    /** Only whole segments are purged, so a small disk needs small ones. */
    long segmentBytes() {
        return Math.clamp(directory.reachableBytes() / ONE_PART_IN / 4, 256 << 10, 8 << 20);
    }

    /** Notes whether the cluster's limits and snapshots go by larger disks than this one. */
    void setOutgrown(boolean byCluster) {
        outgrown = byCluster;
    }

    boolean hasRoomFor(long bytes) {
        long reserve = directory.snapshotReserveBytes();
        return directory.usableBytes() - bytes >= (bytes <= SMALL_ENTRY_BYTES ? reserve / 2 : reserve);
    }

    /** Tells whether the disk could take the store once more and several logs, and so need not be used sparingly. */
    boolean isPlentiful() {
        StoreUsage usage = directory.store().usage();
        return hasRoomFor(2 * usage.usedBytes() + 4 * wantedSnapshotBytes(usage));
    }

    /** Waits for a snapshot to make room. If none does, the node must step out, and the entry is refused. */
    void awaitRoom(long bytes) {
        for (long waited = 0; !hasRoomFor(bytes); waited += POLL_MILLIS) {
            pressed = waited >= PRESSED_MILLIS;
            exhausted |= outgrown || waited >= PATIENCE_MILLIS;
            onWaiting.run();
            if (exhausted) {
                throw new StoreException("this node has no room for the log");
            }
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(POLL_MILLIS));
        }
        pressed = false;
    }

    /** Tells whether an entry has waited for so long that the log can no longer be kept for slow followers. */
    boolean isPressed() {
        return pressed;
    }

    /** Tells whether an entry has found no room. */
    boolean isExhausted() {
        return exhausted;
    }

    /** Tells whether the store is full, and the cluster does not refuse messages for that. */
    boolean isOverflowing() {
        return outgrown && directory.store().usage().pressure(0) == Pressure.FULL;
    }

    /** Tells whether the disk is so full that this explains a failed write. */
    boolean isNearlyFull() {
        return !hasRoomFor(2 * directory.snapshotReserveBytes());
    }

    /** Returns the free space with which a node that has stepped out can follow a log with snapshots this far apart. */
    long neededBytes(long clusterSnapshotBytes) {
        long between = Math.min(
                clusterSnapshotBytes, wantedSnapshotBytes(directory.store().usage()));
        return 2 * between + 2 * directory.snapshotReserveBytes();
    }

    void reset() {
        pressed = false;
        exhausted = false;
    }
}
