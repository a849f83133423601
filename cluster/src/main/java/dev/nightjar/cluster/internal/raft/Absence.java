package dev.nightjar.cluster.internal.raft;

import dev.nightjar.cluster.internal.replica.ShortOfHeapException;
import dev.nightjar.internal.store.Pressure;
import dev.nightjar.internal.store.StoreUsage;
import dev.nightjar.internal.time.Clock;

/** Why a node has stepped out of its cluster, and when it may return. */
final class Absence {
    /** Without more room, a node still tries again, since the cluster may need less by now. The pause doubles each time. */
    private static final long FIRST_RETRY_MILLIS = 10_000;

    private static final int MOST_DOUBLINGS = 6;

    private static final long ANNOUNCE_MILLIS = 2000;

    private final NodeParts parts;
    private final String reason;
    private final boolean mayEnd;
    private final long beganAtMillis = Clock.SYSTEM.steadyMillis();
    private long announceAtMillis = beganAtMillis;
    private long leastReachableBytes;

    private Absence(NodeParts parts, String reason, boolean mayEnd) {
        this.parts = parts;
        this.reason = reason;
        this.mayEnd = mayEnd;
        leastReachableBytes = parts.directory().measureReachableBytes();
    }

    static Absence forHeap(NodeParts parts, ShortOfHeapException cause) {
        return new Absence(parts, String.valueOf(cause.getMessage()), false);
    }

    static Absence forDisk(NodeParts parts) {
        StoreUsage usage = parts.directory().store().usage();
        String shortage = usage.pressure(0) == Pressure.FULL
                ? "its store takes %d MiB, and its store_bytes or a third of its disk allows %d MiB"
                        .formatted(usage.usedBytes() >> 20, Math.max(0, usage.capacityBytes()) >> 20)
                : "its disk has %d MiB free, and it needs %d MiB"
                        .formatted(parts.directory().usableBytes() >> 20, (neededBytes(parts) >> 20) + 1);
        return new Absence(
                parts, "it is short of disk space: " + shortage + "; it returns by itself once it has room", true);
    }

    private static long neededBytes(NodeParts parts) {
        return parts.space().neededBytes(parts.log().snapshotBytes());
    }

    String reason() {
        return reason;
    }

    /** Tells the other nodes, unless they know or it is too soon to try again. This blocks. */
    void announce() {
        if (Clock.SYSTEM.steadyMillis() >= announceAtMillis) {
            boolean done = new Membership(parts.network()).commit(parts.log().stepOutEntry(reason));
            announceAtMillis = done ? Long.MAX_VALUE : Clock.SYSTEM.steadyMillis() + ANNOUNCE_MILLIS;
        }
    }

    /** Takes how often the node has stepped out since it started. */
    boolean isOver(int absences) {
        // What the node deletes of its own is no gain, since it would take that room again.
        long reachableBytes = parts.directory().reachableBytes();
        leastReachableBytes = Math.min(leastReachableBytes, reachableBytes);
        boolean hasGained =
                reachableBytes - leastReachableBytes > parts.directory().snapshotReserveBytes()
                        && parts.directory().usableBytes() >= neededBytes(parts);
        boolean isDue = Clock.SYSTEM.steadyMillis() - beganAtMillis
                >= FIRST_RETRY_MILLIS << Math.min(absences - 1, MOST_DOUBLINGS);
        return mayEnd && (hasGained || (isDue && !parts.space().isNearlyFull()));
    }
}
