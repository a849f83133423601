package dev.nightjar.internal.state;

import dev.nightjar.admin.Metric;
import dev.nightjar.admin.QueuedMessage;
import dev.nightjar.admin.SessionInfo;
import dev.nightjar.admin.StoreForecast;
import dev.nightjar.admin.SubscriptionInfo;
import dev.nightjar.admin.TopicLevel;
import dev.nightjar.internal.observe.Observer;
import dev.nightjar.internal.queue.MessageRange;
import dev.nightjar.internal.queue.Page;
import dev.nightjar.internal.queue.Queue;
import dev.nightjar.internal.registry.RegistryChange;
import dev.nightjar.internal.registry.StoredAccess;
import dev.nightjar.internal.registry.Table;
import dev.nightjar.internal.store.StoreUsage;
import dev.nightjar.internal.store.Transaction;
import dev.nightjar.mqtt.codec.FeedEnvelope;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.codec.Messages;
import dev.nightjar.mqtt.codec.Subscription;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/** Reads the state between two batches, and changes nothing that is stored. Long lists come in slices, so that commits are not held up. */
public final class StateView {
    private static final int SLICE_ITEMS = 1000;
    private static final int SLICE_BYTES = 1 << 20;

    private final Transaction transaction;
    private final QueueStores queues;
    private final Sessions sessions;
    private final StateIndex index;
    private final Retained retained;
    private final Registry registry;
    private final Forecasts forecasts;
    private final StateTrace trace;
    private final long commitMillis;
    private final LongFunction<String> nodes;

    StateView(
            Transaction transaction,
            QueueStores queues,
            Sessions sessions,
            StateIndex index,
            Retained retained,
            Registry registry,
            Forecasts forecasts,
            StateTrace trace,
            long commitMillis,
            LongFunction<String> nodes) {
        this.transaction = transaction;
        this.queues = queues;
        this.sessions = sessions;
        this.index = index;
        this.retained = retained;
        this.registry = registry;
        this.forecasts = forecasts;
        this.trace = trace;
        this.commitMillis = commitMillis;
        this.nodes = nodes;
    }

    public Map<Metric, Long> metrics() {
        var metrics = new EnumMap<Metric, Long>(Metric.class);
        sessions.addMetrics(metrics);
        index.addMetrics(metrics);
        metrics.put(
                Metric.QUEUED_MESSAGES,
                queues.stored().messages() + queues.inMemory().messages());
        metrics.put(
                Metric.QUEUED_BYTES, queues.stored().bytes() + queues.inMemory().bytes());
        StoreUsage usage = transaction.usage();
        metrics.put(Metric.STORE_BYTES, usage.usedBytes());
        metrics.put(Metric.STORE_CAPACITY_BYTES, usage.capacityBytes());
        return metrics;
    }

    public Optional<SessionInfo> session(String clientId) {
        return Optional.ofNullable(sessions.withId(clientId)).map(this::describe);
    }

    /** Lists the clients' sessions in the order of their ids. */
    public Slice<SessionInfo, String> sessions(String from) {
        return slice(from, session -> List.of(describe(session)));
    }

    public Slice<SubscriptionInfo, String> subscriptions(String from) {
        return slice(from, this::subscriptionsOf);
    }

    public List<SubscriptionInfo> subscriptionsOf(String clientId) {
        SessionState session = sessions.withId(clientId);
        return session == null ? List.of() : subscriptionsOf(session);
    }

    private <T> Slice<T, String> slice(String from, Function<SessionState, List<T>> describe) {
        var items = new ArrayList<T>();
        int examined = 0;
        for (SessionState session : sessions.from(from)) {
            if (items.size() >= SLICE_ITEMS || ++examined > SLICE_ITEMS) {
                return new Slice<>(items, session.id);
            }
            items.addAll(session.kind.isInternal() ? List.of() : describe.apply(session));
        }
        return new Slice<>(items, null);
    }

    private SessionInfo describe(SessionState session) {
        return sessions.describe(session, nodes.apply(session.connection));
    }

    private List<SubscriptionInfo> subscriptionsOf(SessionState session) {
        return session.allSubscriptions().stream()
                .map(subscription -> new SubscriptionInfo(
                        session.id,
                        nodes.apply(session.connection),
                        Subscription.shortened(subscription.filter()),
                        subscription.options().qos(),
                        subscription.noLocal(),
                        subscription.options().retainAsPublished(),
                        subscription.retainHandling().number(),
                        subscription.options().identifier(),
                        session.durable))
                .toList();
    }

    /** Lists the messages that a session has not acknowledged, from a position in its queue on. */
    public Slice<QueuedMessage, Long> queue(String clientId, long from, long nowMillis) {
        SessionState session = sessions.withId(clientId);
        Queue queue = session == null ? null : session.queue;
        if (session == null || queue == null) {
            return new Slice<>(List.of(), null);
        }
        Page page = queue.peek(Math.max(from, queue.progress().head()), SLICE_BYTES / 16);
        var messages = new ArrayList<QueuedMessage>();
        for (MessageRange range : page.ranges()) {
            int at = range.from();
            for (long number = range.first(); number < range.end(); number++) {
                var message = new MessageView();
                at = message.read(range.data(), at);
                if (!queue.progress().acknowledged().contains(number)) {
                    messages.add(new QueuedMessage(
                            number,
                            Messages.from(
                                    session.isFeed()
                                            ? FeedEnvelope.open(message).message()
                                            : message,
                                    nowMillis)));
                }
            }
        }
        return new Slice<>(messages, page.to() < queue.tail() ? page.to() : null);
    }

    /** Tells whether a session has still to acknowledge any of these positions in its queue. */
    public boolean isAnyUnacknowledged(String clientId, List<Long> positions) {
        Queue queue = queueOf(clientId);
        return queue != null && positions.stream().anyMatch(queue::isUnacknowledged);
    }

    /** Returns the position below which an earlier connection may have sent a session's messages. */
    public long sentEarlier(String clientId) {
        Queue queue = queueOf(clientId);
        return queue == null ? 0 : queue.progress().sent();
    }

    private @Nullable Queue queueOf(String clientId) {
        SessionState session = sessions.withId(clientId);
        return session == null ? null : session.queue;
    }

    /** Lists retained messages in the order of their levels: those that match a filter or, without one, all. */
    public Slice<Retained.Value, byte[]> retained(@Nullable String filter, byte[] position) {
        var values = new ArrayList<Retained.Value>();
        try (Retained.Search search = retained.search(new LevelKeys(filter), position)) {
            for (int examined = 0, bytes = 0; !search.isDone(); examined++) {
                if (examined == SLICE_ITEMS || bytes >= SLICE_BYTES) {
                    return new Slice<>(values, search.position());
                }
                Retained.Value value = search.next();
                if (value != null) {
                    values.add(value);
                    bytes += value.message().end();
                }
            }
        }
        return new Slice<>(values, null);
    }

    public boolean isRetained(String topic) {
        return retained.get(topic) != null;
    }

    public RetainedCounter.Count retainedCount() {
        return retained.counter().count();
    }

    /** Recounts the retained messages for as long as there is time, and tells whether the count is complete. */
    public boolean recountRetained(BooleanSupplier hasTime) {
        return retained.counter().scan(transaction, hasTime);
    }

    /** Forecasts when the store will be full, and lists the queues that fill it fastest. */
    public StoreForecast forecast(int maxQueues) {
        return forecasts.forecast(transaction.usage(), maxQueues);
    }

    public StoredAccess accessOf(@Nullable String identity, String clientId) {
        return registry.accessOf(identity, clientId);
    }

    public Optional<byte[]> registryEntry(Table table, String name) {
        return Optional.ofNullable(registry.get(table, name));
    }

    /** Lists a table of the registry from a name on. */
    public Slice<RegistryChange, String> registryEntries(Table table, String from) {
        return registry.list(table, from);
    }

    public long registrySize(Table table) {
        return registry.size(table);
    }

    public long clientsAt(int nodeEpoch) {
        return index.clientsAt(nodeEpoch);
    }

    /** Tells whether there is no durable client session, queued bridge or feed message, retained message or registry entry. */
    public boolean holdsNothing() {
        return registry.isEmpty()
                && sessions.all().stream()
                        .noneMatch(session -> session.kind.isInternal() ? session.queued() > 0 : session.durable)
                && retainedLevels("", "", 2).stream()
                        .allMatch(level -> level.name().equals("$SYS"));
    }

    public List<SessionInfo> endedSessions() {
        return sessions.ended();
    }

    public List<TopicLevel> retainedLevels(String prefix, String from, int limit) {
        return RetainedLevels.list(transaction, commitMillis, prefix, from, limit);
    }

    /** Has the state machine report to an observer, and returns the one that it had. */
    public Observer observe(Observer observer) {
        return trace.setObserver(observer);
    }
}
