package dev.nightjar.internal.state;

import dev.nightjar.mqtt.topic.SubscriptionIndex;

/** Counts kept as the state changes, so that asking costs nothing. The broker's own sessions are left out. */
final class SessionCounters {
    long sessions;
    long connected;
    long peak;
    long expired;
    long subscriptions;
    long memberships;

    /** In a cluster, the connected clients of each node. */
    final long[] byLane = new long[SubscriptionIndex.PARTITIONS];

    void sessions(SessionState session, int change) {
        sessions += session.own ? 0 : change;
    }

    void connected(SessionState session, int change) {
        connected += session.own ? 0 : change;
        peak = Math.max(peak, connected);
    }

    void subscriptions(SessionState session, int change) {
        subscriptions += session.own ? 0 : change;
    }

    void memberships(SessionState session, int change) {
        memberships += session.own ? 0 : change;
    }
}
