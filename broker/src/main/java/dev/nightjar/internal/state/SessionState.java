package dev.nightjar.internal.state;

import dev.nightjar.admin.Departure;
import dev.nightjar.admin.Fate;
import dev.nightjar.admin.Visit;
import dev.nightjar.api.Discard;
import dev.nightjar.api.Feed;
import dev.nightjar.internal.origin.Origin;
import dev.nightjar.internal.origin.OwnIds;
import dev.nightjar.internal.queue.MessageRange;
import dev.nightjar.internal.queue.Queue;
import dev.nightjar.internal.queue.SharedAssignment;
import dev.nightjar.internal.queue.Sharing;
import dev.nightjar.mqtt.codec.DeliveryOptions;
import dev.nightjar.mqtt.codec.FeedEnvelope;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.codec.PacketIds;
import dev.nightjar.mqtt.codec.Subscription;
import dev.nightjar.mqtt.topic.IndexEntry;
import dev.nightjar.mqtt.topic.Lag;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What the state machine knows of one client id. A transient session has little: its claim, its will, and a queue for
 * retained and shared messages. Its subscriptions are only noted here, and match on its event loop.
 */
final class SessionState extends QueueOwner {
    static final long NO_WILL = -1;

    final String id;
    final boolean durable;

    /** Whether this is the broker's own session rather than a client's. */
    final boolean own;

    final boolean feed;

    @Nullable
    Visit visit;

    @Nullable
    Departure departure;

    long createdAtMillis;

    /** Rises from each connection to the next, and tells when it began. */
    long visitNumber;

    @Nullable
    String identity;

    @Nullable
    Principal principal;

    long screenedTo;
    long unscreenedBytes;
    boolean awaitsScreening;

    long owner = Origin.NOBODY;
    long expirySeconds;
    long leftAtMillis;
    long leftAtWallMillis;
    long willDelaySeconds = NO_WILL;
    long deadlineMillis = MessageView.NEVER;
    long progressAtMillis;
    /** The messages settled on the present connection. */
    long settledCount;

    int receiveMaximum;
    boolean canBeRefused;
    /** Set once a client that cannot hear refusals has had one: taking its later messages would break their order. */
    boolean refusing;
    /** Whether a transient session keeps its queue in the store, for a stored group's sake. */
    boolean servesStoredGroup;
    /** Whether the store has a record of this session. */
    boolean recorded;

    /** Whether it came from the store. From a cluster's backup, even a transient one has its subscriptions there. */
    boolean loaded;

    boolean ended;

    // Most sessions need few of these, and there may be millions of sessions.
    Map<String, IndexEntry<QueueOwner>> subscriptions = Map.of();
    Map<String, Group.Member> memberships = Map.of();
    Map<String, IndexEntry<QueueOwner>> presence = Map.of();
    Map<String, Replay> replays = Map.of();
    List<Command.AwaitingClose> waiting = List.of();

    /** The memberships that had no room when their groups last looked. */
    Set<Group.Member> resting = Set.of();

    @Nullable
    PacketIds unreleasedIds;

    @Nullable
    Queue queue;

    SessionState(StateContext step, String id, @Nullable String identity, boolean durable) {
        super(step);
        this.id = id;
        this.identity = identity;
        this.durable = durable;
        own = OwnIds.isOwn(id);
        feed = id.startsWith(OwnIds.FEED);
        createdAtMillis = step.wallMillis;
    }

    /** Adds to a map, in order. One entry, which is the usual number, takes a tenth of the memory of a real map. */
    static <V> Map<String, V> with(Map<String, V> map, String key, V value) {
        if (map.isEmpty()) {
            return Map.of(key, value);
        }
        Map<String, V> growable = map.size() == 1 ? new LinkedHashMap<>(map) : map;
        growable.put(key, value);
        return growable;
    }

    /** Removes a key that the map has. */
    static <V> Map<String, V> without(Map<String, V> map, String key) {
        if (map.size() == 1) {
            return Map.of();
        }
        map.remove(key);
        return map;
    }

    @Override
    public String name() {
        return id;
    }

    @Override
    public boolean isConnected() {
        return owner != Origin.NOBODY;
    }

    @Override
    boolean isQueueStored() {
        return isKept() || servesStoredGroup;
    }

    /** Tells whether all of the session is stored. */
    boolean isKept() {
        return durable || step.replica;
    }

    @Override
    boolean queues(int qos, DeliveryOptions options) {
        return feed || (qos > 0 && options.qos() > 0);
    }

    @Override
    long takingBytes(MessageRange range, Publisher publisher) {
        return super.takingBytes(range, publisher) + (feed ? range.size() + range.count() * publisher.stampBytes() : 0);
    }

    @Override
    boolean hasEnded() {
        return ended;
    }

    /** Returns for how long the session outlives its connection, which the broker may limit. */
    long grantedExpirySeconds() {
        long most = own ? 0 : step.limits.maxExpirySeconds();
        return most == 0 ? expirySeconds : Math.min(expirySeconds, most);
    }

    @Override
    void take(MessageRange range, DeliveryOptions options, Sharing sharing, Publisher publisher) {
        long cap = feed ? 0 : step.limits.queuedPerSession();
        int taken = cap == 0 ? range.count() : (int) Math.min(range.count(), Math.max(0, cap - queued()));
        if (taken < range.count()) {
            step.discard(id, Discard.QUEUE_FULL, range.count() - taken);
            step.trace(range.slice(range.first() + taken, range.end()), id, Fate.QUEUE_FULL, "its queue is at its cap");
        }
        if (taken > 0) {
            MessageRange part = range.slice(range.first(), range.first() + taken);
            step.trace(part, id, Fate.QUEUED, isConnected() ? "in its session" : "in its session, until it returns");
            enqueue(feed ? stamped(part, publisher) : part, options, null, feed ? Sharing.NONE : sharing);
        }
    }

    private MessageRange stamped(MessageRange range, Publisher publisher) {
        var stamp = new FeedEnvelope(
                step.wallMillis, OwnIds.shown(publisher.clientId()), publisher.identity(), publisher.attributes());
        byte[] records = stamp.wrap(range.data(), range.from(), range.to(), queue == null ? 0 : queue.tail());
        step.budget.spend(records.length);
        return new MessageRange(
                0, range.count(), 1, range.expiresAt(), DeliveryOptions.UNCHANGED, null, records, 0, records.length);
    }

    void enqueue(MessageRange range, DeliveryOptions options, @Nullable SharedAssignment assignment, Sharing sharing) {
        if (queue == null) {
            queue = queueStore().create(this);
            SessionRecords.save(this);
        }
        if (queue.size() == 0) {
            progressAtMillis = step.nowMillis;
        }
        MessageRange placed = append(queue, range, options, assignment, sharing);
        if (isConnected()) {
            step.emit(new Effect.Appended(owner, placed));
        } else {
            unscreenedBytes += range.size();
            if (unscreenedBytes >= OfflineAclSweep.STEP_BYTES) {
                OfflineAclSweep.request(this);
            }
        }
    }

    @Override
    boolean awaitsRetained() {
        return !isConnected() && id.startsWith(OwnIds.BRIDGE);
    }

    long queued() {
        return queue == null ? 0 : queue.size();
    }

    /** Returns how far the queue may have been sent on a connection that could not say. */
    long mayHaveSent() {
        return queue == null
                ? 0
                : Math.min(queue.tail(), durable ? queue.progress().sendLimit() : Long.MAX_VALUE);
    }

    /** Tells whether leaving may move messages back to a shared group. */
    boolean holdsDealtMessages() {
        return queue != null && queue.groupsEnd() > queue.progress().head();
    }

    long openBytes() {
        return queue == null ? 0 : queue.openBytes();
    }

    @Override
    @Nullable
    Queue queue() {
        return queue;
    }

    void abandonQueue() {
        if (queue != null) {
            step.discard(id, Discard.SESSION_ENDED, queue.size());
            traceLoss(queue, Fate.SESSION_ENDED, "its session ended before its turn");
            queue.abandon();
            queue = null;
        }
    }

    void rest(Group.Member member) {
        resting = resting.isEmpty() ? new LinkedHashSet<>(2) : resting;
        resting.add(member);
    }

    /** Makes sure that what a stored group deals to this session can go back to the group after a crash. */
    void serveStoredGroup() {
        if (!isQueueStored()) {
            servesStoredGroup = true;
            if (queue != null) {
                queue.moveTo(step.storedQueues);
            }
            SessionRecords.save(this);
        }
    }

    void subscribe(Subscription subscription) {
        int lane = feed
                ? IndexPartitions.GROUP
                : subscription.options().qos() > 0 ? IndexPartitions.QUEUEING : IndexPartitions.PASSIVE;
        IndexEntry<QueueOwner> entry =
                durable ? step.index.add(lane, this, subscription) : step.index.listOnly(this, subscription);
        IndexEntry<QueueOwner> shown = step.replica && owner >= 0 ? show(subscription) : null;
        // Only now does the old entry go, since loops read the index meanwhile [MQTT-3.8.4-4].
        unsubscribe(subscription.filter());
        subscriptions = with(subscriptions, subscription.filter(), entry);
        presence = shown == null ? presence : with(presence, subscription.filter(), shown);
        step.census.subscriptions(this, 1);
        if (feed && subscription.filter().equals(Feed.CLIENT_EVENTS)) {
            step.eventFeeds.add(this);
        }
    }

    /** Changes hands. A cluster's other nodes see the subscriptions of a session while it is connected. */
    void setOwner(long connection) {
        if (step.replica && owner >= 0) {
            presence.values().forEach(step.index::remove);
            presence = Map.of();
            step.census.byLane[IndexPartitions.ofNode(Origin.nodeEpochOf(owner))] -= own ? 0 : 1;
        }
        owner = connection;
        setLag(Lag.NONE);
        if (step.replica && owner >= 0) {
            subscriptions.forEach((filter, entry) -> presence = with(presence, filter, show(entry.subscription())));
            step.census.byLane[IndexPartitions.ofNode(Origin.nodeEpochOf(owner))] += own ? 0 : 1;
        }
    }

    private IndexEntry<QueueOwner> show(Subscription subscription) {
        return step.index.add(IndexPartitions.ofNode(Origin.nodeEpochOf(owner)), this, subscription);
    }

    void unsubscribe(String filter) {
        IndexEntry<QueueOwner> shown = presence.get(filter);
        if (shown != null) {
            step.index.remove(shown);
            presence = without(presence, filter);
        }
        IndexEntry<QueueOwner> entry = subscriptions.get(filter);
        if (entry != null) {
            step.index.remove(entry);
            subscriptions = without(subscriptions, filter);
            step.census.subscriptions(this, -1);
            if (filter.equals(Feed.CLIENT_EVENTS)) {
                step.eventFeeds.remove(this);
            }
        }
    }

    PacketIds unreleasedIds() {
        if (unreleasedIds == null) {
            unreleasedIds = new PacketIds();
        }
        return unreleasedIds;
    }

    List<Subscription> allSubscriptions() {
        var all = new ArrayList<Subscription>();
        subscriptions.values().forEach(entry -> all.add(entry.subscription()));
        memberships.values().forEach(member -> all.add(member.subscription));
        return all;
    }
}
