package dev.nightjar.internal.state;

import static java.util.Objects.requireNonNull;

import dev.nightjar.admin.Metric;
import dev.nightjar.api.Feed;
import dev.nightjar.internal.origin.Origin;
import dev.nightjar.mqtt.codec.DeliveryOptions;
import dev.nightjar.mqtt.codec.Subscription;
import dev.nightjar.mqtt.topic.IndexEntry;
import dev.nightjar.mqtt.topic.Lag;
import dev.nightjar.mqtt.topic.SubscriptionIndex;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/** Keeps the subscription index in step with the sessions and groups. {@link IndexPartitions} describes its layout. */
final class StateIndex {
    private static final int GROUP_HEAP_BYTES = 700;
    private static final int MEMBER_HEAP_BYTES = 350;

    private final SubscriptionIndex<QueueOwner> index;
    private final boolean replica;
    private final Map<QueueOwner, IndexEntry<QueueOwner>> groupEntries = new HashMap<>();
    private final Set<SessionState> eventFeeds = new TreeSet<>(Comparator.comparing(SessionState::name));

    // These count only what belongs to clients.
    private final long[] clientsByPartition = new long[SubscriptionIndex.PARTITIONS];
    private long subscriptionCount;
    private long sharedCount;

    // The subscriptions that can match presence topics, and those of them that outlive a crash.
    private long presenceCount;
    private long durablePresenceCount;

    StateIndex(SubscriptionIndex<QueueOwner> index, boolean replica) {
        this.index = index;
        this.replica = replica;
    }

    void subscribe(SessionState session, Subscription subscription) {
        String filter = subscription.filter();
        int partition = session.isFeed()
                ? IndexPartitions.ANY_QOS
                : subscription.options().qos() > 0 ? IndexPartitions.QUEUEING : IndexPartitions.PASSIVE;
        IndexEntry<QueueOwner> entry =
                session.durable ? index.add(partition, session, subscription) : index.listOnly(session, subscription);
        IndexEntry<QueueOwner> nodeEntry =
                isOnNode(session) ? index.add(nodePartition(session), session, subscription) : null;
        // The old entry goes only now, since event loops read the index meanwhile [MQTT-3.8.4-4].
        unsubscribe(session, filter);
        session.subscriptions = SmallMaps.with(session.subscriptions, filter, entry);
        if (nodeEntry != null) {
            session.nodeEntries = SmallMaps.with(session.nodeEntries, filter, nodeEntry);
        }
        subscriptionCount += clients(session);
        countPresence(session, filter, 1);
        if (session.isFeed() && filter.equals(Feed.CLIENT_EVENTS)) {
            eventFeeds.add(session);
        }
    }

    void unsubscribe(SessionState session, String filter) {
        IndexEntry<QueueOwner> nodeEntry = session.nodeEntries.get(filter);
        if (nodeEntry != null) {
            index.remove(nodeEntry);
            session.nodeEntries = SmallMaps.without(session.nodeEntries, filter);
        }
        IndexEntry<QueueOwner> entry = session.subscriptions.get(filter);
        if (entry != null) {
            index.remove(entry);
            session.subscriptions = SmallMaps.without(session.subscriptions, filter);
            subscriptionCount -= clients(session);
            countPresence(session, filter, -1);
            if (filter.equals(Feed.CLIENT_EVENTS)) {
                eventFeeds.remove(session);
            }
        }
    }

    /** Changes a session's connection. In a cluster, its subscriptions move to the partition of that connection's node. */
    void setConnection(SessionState session, long connection) {
        if (isOnNode(session)) {
            session.nodeEntries.values().forEach(index::remove);
            session.nodeEntries = Map.of();
            clientsByPartition[nodePartition(session)] -= clients(session);
        }
        session.connection = connection;
        session.setLag(Lag.NONE);
        if (isOnNode(session)) {
            int partition = nodePartition(session);
            session.subscriptions.forEach((filter, entry) -> session.nodeEntries =
                    SmallMaps.with(session.nodeEntries, filter, index.add(partition, session, entry.subscription())));
            clientsByPartition[partition] += clients(session);
        }
    }

    private boolean isOnNode(SessionState session) {
        return replica && session.connection >= 0;
    }

    private static int nodePartition(SessionState session) {
        return IndexPartitions.ofNode(Origin.nodeEpochOf(session.connection));
    }

    private static int clients(SessionState session) {
        return session.kind.isInternal() ? 0 : 1;
    }

    /** Has matches find this owner before all others with the same filters. */
    void moveToFront(QueueOwner owner) {
        if (owner instanceof SessionState session) {
            session.subscriptions.values().forEach(index::moveToFront);
        } else {
            index.moveToFront(requireNonNull(groupEntries.get(owner)));
        }
    }

    void addGroup(QueueOwner group) {
        var subscription = new Subscription(group.name(), false, DeliveryOptions.UNCHANGED);
        groupEntries.put(group, index.add(IndexPartitions.ANY_QOS, group, subscription));
        index.charge(GROUP_HEAP_BYTES);
    }

    void removeGroup(QueueOwner group) {
        index.remove(requireNonNull(groupEntries.remove(group)));
        index.charge(-GROUP_HEAP_BYTES);
    }

    /** Accounts for a session that joins (1) or leaves (-1) a shared group. */
    void countMember(SessionState session, String filter, int change) {
        sharedCount += (long) change * clients(session);
        countPresence(session, Subscription.topicFilter(filter), change);
        index.charge((long) change * (MEMBER_HEAP_BYTES + filter.length()));
    }

    private void countPresence(SessionState session, String filter, int change) {
        if (Presence.isWantedBy(filter)) {
            presenceCount += change;
            durablePresenceCount += session.durable ? change : 0;
        }
    }

    boolean hasPresenceSubscribers() {
        return presenceCount > 0;
    }

    /** Tells whether a durable session must hear of every disconnection, also of those that a crash causes. */
    boolean hasDurableWatchers() {
        return durablePresenceCount > 0 || !eventFeeds.isEmpty();
    }

    /** Returns the feeds that subscribe to client events, in the order of their ids. */
    Set<SessionState> eventFeeds() {
        return eventFeeds;
    }

    long clientsAt(int nodeEpoch) {
        return clientsByPartition[IndexPartitions.ofNode(nodeEpoch)];
    }

    long heapBytes() {
        return index.heapBytes();
    }

    void addMetrics(Map<Metric, Long> metrics) {
        metrics.put(Metric.SUBSCRIPTIONS, subscriptionCount);
        metrics.put(Metric.SHARED_SUBSCRIPTIONS, sharedCount);
    }
}
