package dev.nightjar.cluster.internal.raft;

import dev.nightjar.cluster.internal.replica.ShortOfHeapException;
import dev.nightjar.internal.store.Pressure;
import dev.nightjar.internal.store.StoreUsage;
import dev.nightjar.internal.time.Clock;

/** Why a node has stepped out of its cluster, and when it may return. */
final class Absence {
    /** A node that has less room than it should still tries again after this long, since the cluster may need less by now. */
    private static final long RETRY_MILLIS = 60_000;

    private static final long ANNOUNCE_MILLIS = 2000;

    private final NodeParts parts;
    private final String reason;
    private final boolean mayEnd;
    private final long beganAtMillis = Clock.SYSTEM.steadyMillis();
    private long announceAtMillis = beganAtMillis;

    private Absence(NodeParts parts, String reason, boolean mayEnd) {
        this.parts = parts;
        this.reason = reason;
        this.mayEnd = mayEnd;
    }

    static Absence forHeap(NodeParts parts, ShortOfHeapException cause) {
        return new Absence(parts, String.valueOf(cause.getMessage()), false);
    }

    static Absence forDisk(NodeParts parts) {
        StoreUsage usage = parts.directory().store().usage();
        return new Absence(
                parts,
                "it is short of disk space: its store takes %d of at most %d MiB, and its disk has %d MiB free; it returns by itself once the store fits and %d MiB are free"
                        .formatted(
                                usage.usedBytes() >> 20,
                                Math.max(0, usage.capacityBytes()) >> 20,
                                parts.directory().usableBytes() >> 20,
                                (neededBytes(parts) >> 20) + 1),
                true);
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

    boolean isOver() {
        long absentMillis = Clock.SYSTEM.steadyMillis() - beganAtMillis;
        boolean fits = parts.directory().usableBytes() >= neededBytes(parts)
                && !parts.directory().store().usage().pressure(0).atLeast(Pressure.HIGH);
        return mayEnd
                && absentMillis >= ANNOUNCE_MILLIS
                && (fits || (absentMillis >= RETRY_MILLIS && !parts.space().isNearlyFull()));
    }
}
