package dev.nightjar.state;

import dev.nightjar.admin.Departure;
import dev.nightjar.admin.Fate;
import dev.nightjar.admin.Visit;
import dev.nightjar.api.Discard;
import dev.nightjar.api.Feed;
import dev.nightjar.queue.Deal;
import dev.nightjar.queue.Queue;
import dev.nightjar.queue.Run;
import dev.nightjar.queue.Sharing;
import dev.nightjar.topic.Entry;
import dev.nightjar.topic.Lag;
import dev.nightjar.wire.Grant;
import dev.nightjar.wire.PacketIds;
import dev.nightjar.wire.Publication;
import dev.nightjar.wire.Stamp;
import dev.nightjar.wire.Subscription;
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
final class SessionState extends Holder {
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
    long deadlineMillis = Publication.NEVER;
    long progressAtMillis;
    /** The messages settled on the present connection. */
    long settledCount;

    int receiveMaximum;
    boolean hearsRefusals;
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
    Map<String, Entry<Holder>> subscriptions = Map.of();
    Map<String, Group.Member> memberships = Map.of();
    Map<String, Entry<Holder>> presence = Map.of();
    Map<String, Replay> replays = Map.of();
    List<Command.Waiting> waiting = List.of();

    /** The memberships that had no room when their groups last looked. */
    Set<Group.Member> resting = Set.of();

    @Nullable
    PacketIds unreleasedIds;

    @Nullable
    Queue queue;

    SessionState(Step step, String id, @Nullable String identity, boolean durable) {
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
    public boolean isSending() {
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
    boolean queues(int qos, Grant grant) {
        return feed || (qos > 0 && grant.qos() > 0);
    }

    @Override
    long takingBytes(Run run, Publisher publisher) {
        return super.takingBytes(run, publisher) + (feed ? run.size() + run.count() * publisher.stampBytes() : 0);
    }

    @Override
    boolean hasEnded() {
        return ended;
    }

    /** Returns for how long the session outlives its connection, which the broker may limit. */
    long grantedExpirySeconds() {
        long most = own ? 0 : step.bounds.maxExpirySeconds();
        return most == 0 ? expirySeconds : Math.min(expirySeconds, most);
    }

    @Override
    void take(Run run, Grant grant, Sharing sharing, Publisher publisher) {
        long cap = feed ? 0 : step.bounds.queuedPerSession();
        int taken = cap == 0 ? run.count() : (int) Math.min(run.count(), Math.max(0, cap - queued()));
        if (taken < run.count()) {
            step.discard(id, Discard.QUEUE_FULL, run.count() - taken);
            step.trace(run.slice(run.first() + taken, run.end()), id, Fate.QUEUE_FULL, "its queue is at its cap");
        }
        if (taken > 0) {
            Run part = run.slice(run.first(), run.first() + taken);
            step.trace(part, id, Fate.QUEUED, isSending() ? "in its session" : "in its session, until it returns");
            enqueue(feed ? stamped(part, publisher) : part, grant, null, feed ? Sharing.NONE : sharing);
        }
    }

    private Run stamped(Run run, Publisher publisher) {
        var stamp = new Stamp(
                step.wallMillis, OwnIds.shown(publisher.clientId()), publisher.identity(), publisher.attributes());
        byte[] records = stamp.wrap(run.data(), run.from(), run.to(), queue == null ? 0 : queue.tail());
        step.budget.spend(records.length);
        return new Run(0, run.count(), 1, run.expiresAt(), Grant.UNCHANGED, null, records, 0, records.length);
    }

    void enqueue(Run run, Grant grant, @Nullable Deal deal, Sharing sharing) {
        if (queue == null) {
            queue = queueStore().create(this);
            SessionRecords.save(this);
        }
        if (queue.size() == 0) {
            progressAtMillis = step.nowMillis;
        }
        Run placed = append(queue, run, grant, deal, sharing);
        if (isSending()) {
            step.emit(new Effect.Appended(owner, placed));
        } else {
            unscreenedBytes += run.size();
            if (unscreenedBytes >= Screening.STEP_BYTES) {
                Screening.request(this);
            }
        }
    }

    @Override
    boolean awaitsRetained() {
        return !isSending() && id.startsWith(OwnIds.BRIDGE);
    }

    long queued() {
        return queue == null ? 0 : queue.size();
    }

    /** Returns how far the queue may have been sent on a connection that could not say. */
    long mayHaveSent() {
        return queue == null
                ? 0
                : Math.min(queue.tail(), durable ? queue.progress().mark() : Long.MAX_VALUE);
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
        int lane = feed ? Lanes.GROUP : subscription.grant().qos() > 0 ? Lanes.QUEUEING : Lanes.PASSIVE;
        Entry<Holder> entry = durable ? step.index.add(lane, this, subscription) : step.index.note(this, subscription);
        Entry<Holder> shown = step.replica && owner >= 0 ? show(subscription) : null;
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
            step.census.byLane[Lanes.ofSeat(Origin.seatOf(owner))] -= own ? 0 : 1;
        }
        owner = connection;
        setLag(Lag.NONE);
        if (step.replica && owner >= 0) {
            subscriptions.forEach((filter, entry) -> presence = with(presence, filter, show(entry.subscription())));
            step.census.byLane[Lanes.ofSeat(Origin.seatOf(owner))] += own ? 0 : 1;
        }
    }

    private Entry<Holder> show(Subscription subscription) {
        return step.index.add(Lanes.ofSeat(Origin.seatOf(owner)), this, subscription);
    }

    void unsubscribe(String filter) {
        Entry<Holder> shown = presence.get(filter);
        if (shown != null) {
            step.index.remove(shown);
            presence = without(presence, filter);
        }
        Entry<Holder> entry = subscriptions.get(filter);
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
