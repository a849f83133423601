package dev.nightjar.cluster.internal.replica;

import dev.nightjar.internal.time.BrokerTime;
import dev.nightjar.internal.time.Clock;

/**
 * One node's reading of the cluster's time. It runs on the node's monotonic clock from the latest time in the log, so a
 * new leader continues where the old one was, whatever their times of day are.
 */
final class ClusterClock {
    private final Clock clock;
    private long offsetMillis;
    /** Whether the node has seen the cluster running since it started. Until then, the log may show a time long past. */
    private boolean isCurrent;
    /** How far this node's time of day was from the cluster's time when the log last heard of it. */
    private long ownSkewMillis;

    ClusterClock(Clock clock) {
        this.clock = clock;
        offsetMillis = -clock.steadyMillis();
    }

    /** Catches up with the time in the log. */
    synchronized void observe(long clusterMillis, long skewMillis, boolean hasJoined) {
        offsetMillis = Math.max(offsetMillis, clusterMillis - clock.steadyMillis());
        ownSkewMillis = skewMillis;
        isCurrent |= hasJoined;
    }

    /** Returns what to add to the monotonic clock. */
    synchronized long offsetMillis() {
        return offsetMillis;
    }

    /** Returns a time that the cluster has reached for certain. */
    synchronized BrokerTime now() {
        return new BrokerTime(clock.steadyMillis() + offsetMillis, clock.wallMillis());
    }

    /** Returns the time for a leader's stamp. If all nodes were down, only the time of day can tell for how long. */
    synchronized BrokerTime nowAsLeader() {
        if (!isCurrent) {
            observe(clock.wallMillis() - ownSkewMillis, ownSkewMillis, true);
        }
        return now();
    }
}
