package dev.nightjar.internal.state;

import dev.nightjar.admin.Departure;
import dev.nightjar.admin.SessionInfo;
import dev.nightjar.admin.Visit;
import dev.nightjar.internal.origin.Origin;
import dev.nightjar.internal.origin.SessionKind;
import dev.nightjar.internal.queue.MessageRange;
import dev.nightjar.internal.queue.Queue;
import dev.nightjar.mqtt.codec.DeliveryOptions;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.codec.PacketIds;
import dev.nightjar.mqtt.codec.Subscription;
import dev.nightjar.mqtt.topic.FilterSet;
import dev.nightjar.mqtt.topic.IndexEntry;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * What the state machine knows of one client id. There may be millions, so this is plain data with no reference to the
 * rest of the state. A transient session's subscriptions are only listed here; its event loop matches them.
 */
final class SessionState extends QueueOwner {
    static final long NO_WILL = -1;
    static final long CONNECT_NUMBERS_PER_MILLI = 1000;

    final String id;
    final SessionKind kind;
    /** Whether the session outlives its connection. */
    final boolean durable;
    /** Whether all of the session is stored: it is durable, or this is a cluster's replica. */
    final boolean stored;

    @Nullable
    String identity;

    @Nullable
    Principal principal;

    long createdAtMillis;
    long expirySeconds;
    long willDelaySeconds = NO_WILL;
    /** When the offline session expires or its will is due, whichever is first. */
    long deadlineMillis = MessageView.NEVER;

    boolean ended;

    /** Whether it has lost its connection, and a later commit has yet to do what follows from that. */
    boolean isDisconnecting;
    /** Whether the store has a record of this session. */
    boolean recorded;
    /** Whether it was loaded from the store. After a restore from a cluster's backup, even a transient session can be. */
    boolean loaded;

    // The current or last connection.
    long connection = Origin.NOBODY;
    /** Rises from each connection to the next, and encodes when it began. */
    long connectNumber;

    @Nullable
    Visit visit;

    @Nullable
    Departure departure;

    long disconnectedAtMillis;
    long disconnectedAtWallMillis;
    int receiveMaximum;
    boolean canBeRefused;
    /** Set once a client that cannot be told of a refusal has had one: accepting its later messages would leave a gap. */
    boolean refusing;

    // The queue.
    @Nullable
    Queue queue;

    long progressAtMillis;
    /** The messages acknowledged on the current connection, up to the largest int. */
    int acknowledgedCount;
    /** Whether a transient session keeps its queue in the store, because it is a member of a stored group. */
    boolean servesStoredGroup;

    long sweptTo;
    long unsweptBytes;
    boolean awaitsSweep;

    // These start as shared empty collections, since most sessions need few of them. See SmallMaps.
    Map<String, IndexEntry<QueueOwner>> subscriptions = Map.of();
    /** While connected to a cluster, the subscriptions' second entries, in the index partition of the client's node. */
    Map<String, IndexEntry<QueueOwner>> nodeEntries = Map.of();

    Map<String, Subscription> sharedSubscriptions = Map.of();
    /** The shared filters whose groups skip this session until it can take more. */
    Set<String> pausedGroups = Set.of();

    Map<String, RetainedReplay> replays = Map.of();
    List<Command.AwaitingClose> awaitingClose = List.of();

    @Nullable
    PacketIds awaitingPubrel;

    SessionState(String id, SessionKind kind, @Nullable String identity, boolean durable, boolean replica) {
        this.id = id;
        this.kind = kind;
        this.identity = identity;
        this.durable = durable;
        stored = durable || replica;
    }

    @Override
    public String name() {
        return id;
    }

    @Override
    String displayName() {
        return kind.displayName(id);
    }

    @Override
    public boolean isConnected() {
        return connection != Origin.NOBODY;
    }

    @Override
    boolean hasEnded() {
        return ended;
    }

    @Override
    @Nullable
    Queue queue() {
        return queue;
    }

    @Override
    boolean isQueueStored() {
        return stored || servesStoredGroup;
    }

    @Override
    boolean queues(int qos, DeliveryOptions options) {
        return isFeed() || (qos > 0 && options.qos() > 0);
    }

    @Override
    boolean queuesRetained() {
        return kind == SessionKind.BRIDGE && !isConnected();
    }

    @Override
    long queueingBytes(MessageRange range, Publisher publisher) {
        long envelopeBytes = isFeed() ? range.size() + range.count() * publisher.envelopeBytes() : 0;
        return super.queueingBytes(range, publisher) + envelopeBytes;
    }

    boolean isFeed() {
        return kind == SessionKind.FEED;
    }

    boolean hasWill() {
        return willDelaySeconds != NO_WILL;
    }

    /** Returns the Session Expiry Interval, capped by the broker's limit for clients. */
    long grantedExpirySeconds(StateLimits limits) {
        long max = kind.isInternal() ? 0 : limits.maxExpirySeconds();
        return max == 0 ? expirySeconds : Math.min(expirySeconds, max);
    }

    long queued() {
        return queue == null ? 0 : queue.size();
    }

    long queuedBytes() {
        return queue == null ? 0 : queue.unacknowledgedBytes();
    }

    /** Returns the sequence number that the next queued message gets. */
    long queueTail() {
        return queue == null ? 0 : queue.tail();
    }

    /** Returns how far the queue may have been sent, for a connection that was lost without saying. */
    long mayHaveSent() {
        return queue == null
                ? 0
                : Math.min(queue.tail(), durable ? queue.progress().sendLimit() : Long.MAX_VALUE);
    }

    /** Tells whether a disconnection may return messages to a shared group. */
    boolean hasAssignedMessages() {
        return queue != null && queue.assignedEnd() > queue.progress().head();
    }

    /** See {@link StateMachine#normalize}. */
    void normalize() {
        acknowledgedCount = 0;
        sweptTo = 0;
        awaitsSweep = false;
        pausedGroups = Set.of();
        sharedSubscriptions = SmallMaps.sorted(sharedSubscriptions);
        replays = SmallMaps.sorted(replays);
        // Their order matters only to optionsFor, which bridges use.
        subscriptions = kind.isInternal() ? SmallMaps.sorted(subscriptions) : subscriptions;
    }

    void pauseGroup(String filter) {
        pausedGroups = pausedGroups.isEmpty() ? new LinkedHashSet<>(2) : pausedGroups;
        pausedGroups.add(filter);
    }

    List<Subscription> allSubscriptions() {
        var all = new ArrayList<Subscription>();
        subscriptions.values().forEach(entry -> all.add(entry.subscription()));
        all.addAll(sharedSubscriptions.values());
        return all;
    }

    /** Returns the options of the subscription with the highest QoS that matches a topic. */
    Optional<DeliveryOptions> optionsFor(String topic) {
        Predicate<String> covers = FilterSet.covering(topic);
        return allSubscriptions().stream()
                .filter(subscription -> covers.test(subscription.filter()))
                .map(Subscription::options)
                .max(Comparator.comparingInt(DeliveryOptions::qos));
    }

    Publisher asPublisher() {
        return new Publisher(
                id,
                kind,
                identity,
                visit == null ? null : visit.username(),
                visit == null ? Map.of() : visit.attributes());
    }

    SessionInfo describe(String node, @Nullable Departure lastDeparture, StateLimits limits) {
        return new SessionInfo(
                id,
                node,
                identity,
                isConnected(),
                durable,
                grantedExpirySeconds(limits),
                receiveMaximum,
                createdAtMillis,
                connectNumber / CONNECT_NUMBERS_PER_MILLI,
                disconnectedAtWallMillis,
                visit,
                lastDeparture,
                subscriptions.size() + sharedSubscriptions.size(),
                queued(),
                queuedBytes(),
                connection);
    }
}
