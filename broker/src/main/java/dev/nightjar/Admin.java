package dev.nightjar;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.nightjar.access.AccessRule;
import dev.nightjar.admin.BridgeInfo;
import dev.nightjar.admin.ConnectionInfo;
import dev.nightjar.admin.Metric;
import dev.nightjar.admin.QueuedMessage;
import dev.nightjar.admin.RefusedLogins;
import dev.nightjar.admin.RetainedInfo;
import dev.nightjar.admin.SessionInfo;
import dev.nightjar.admin.StoreForecast;
import dev.nightjar.admin.SubscriptionInfo;
import dev.nightjar.admin.TopicLevel;
import dev.nightjar.admin.TopicLevels;
import dev.nightjar.admin.Trace;
import dev.nightjar.api.Message;
import dev.nightjar.api.RefusedException;
import dev.nightjar.internal.network.Descriptors;
import dev.nightjar.internal.observe.SeenTopics;
import dev.nightjar.internal.origin.SessionKind;
import dev.nightjar.internal.registry.Table;
import dev.nightjar.internal.session.Engine;
import dev.nightjar.internal.state.Command;
import dev.nightjar.internal.state.Slice;
import dev.nightjar.internal.state.StateView;
import dev.nightjar.mqtt.TopicFilter;
import dev.nightjar.mqtt.codec.Messages;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ScheduledExecutorService;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Looks into a running broker, and acts as its administrator. Every method blocks, so hooks must not call one. Lists are read
 * in slices as they are consumed, which keeps traffic flowing but makes them no snapshot. While the store cannot be used,
 * methods throw {@link RefusedException}.
 */
public final class Admin {
    private static final int DELETED_AT_ONCE = 1000;
    private static final String ALL_CLIENTS = "all";

    private final Engine engine;
    private final Inspector inspector;
    private final MetricsCollector metrics;
    private final TraceControl traces;
    private final RunningBridges bridges;
    private final Definitions definitions;
    private final RegistryClient registry;
    private final Bans bans;

    Admin(
            Engine engine,
            RunningBridges bridges,
            Definitions definitions,
            ScheduledExecutorService timer,
            Executor background) {
        traces = new TraceControl(engine, timer);
        this.engine = engine;
        this.bridges = bridges;
        this.definitions = definitions;
        registry = new RegistryClient(engine);
        bans = new Bans(registry, engine.settings().clock());
        inspector = new Inspector(engine);
        metrics = new MetricsCollector(engine, inspector, background);
    }

    /** Tells whether the broker can commit, and so serve clients. */
    public boolean isReady() {
        return engine.log().isReady();
    }

    /** Tells whether so many files are open that a new connection could take the last descriptors, which the store needs. */
    public static boolean isShortOfFileDescriptors() {
        return Descriptors.areScarce();
    }

    /** Returns the name of this node, which is {@code nightjar} outside a cluster. */
    public String node() {
        return engine.log().node();
    }

    /** Returns the current value of every metric. While nothing can be committed, those of the stored state are left out. */
    public Map<Metric, Long> figures() {
        return metrics.all();
    }

    /** Lists the clients' sessions in the order of their ids. */
    public Stream<SessionInfo> sessions() {
        return inspector.list("", StateView::sessions);
    }

    /** Finds a client's session, or by {@link #feedId} or {@link #bridgeId} one of the broker's own. */
    public Optional<SessionInfo> session(String clientId) {
        return inspector.read(view -> view.session(clientId));
    }

    /** Lists the last 2,000 sessions that have ended, newest first. */
    public List<SessionInfo> departed() {
        return inspector.read(StateView::endedSessions);
    }

    /** Returns the client id of a feed's session. */
    public static String feedId(String name) {
        return SessionKind.FEED.clientId(name);
    }

    /** Returns the client id of a bridge's local session. */
    public static String bridgeId(String name) {
        return SessionKind.BRIDGE.clientId(name);
    }

    /** Returns the connections of those sessions that have one here, by client id. */
    public Map<String, ConnectionInfo> connections(List<SessionInfo> sessions) {
        var connections = new HashMap<String, ConnectionInfo>();
        inspector.askLoops(loop -> loop.describe(sessions)).forEach(connections::putAll);
        return connections;
    }

    /** Lists the subscriptions of all clients, in the order of their client ids. */
    public Stream<SubscriptionInfo> subscriptions() {
        return inspector.list("", StateView::subscriptions);
    }

    /** Lists the subscriptions of one session. */
    public List<SubscriptionInfo> subscriptions(String clientId) {
        return inspector.read(view -> view.subscriptionsOf(clientId));
    }

    /** Lists what a session has not acknowledged, oldest first. */
    public Stream<Message> queue(String clientId) {
        return queue(clientId, 0).map(QueuedMessage::message);
    }

    /** Lists the same from a position on. */
    public Stream<QueuedMessage> queue(String clientId, long from) {
        return inspector.list(
                from,
                (view, position) -> view.queue(clientId, position, engine.now().millis()));
    }

    /** Lists from a position on what waits in memory for a session that is connected to this node. */
    public Stream<QueuedMessage> backlog(SessionInfo session, long from) {
        return Inspector.concatenate(from, position -> {
            List<QueuedMessage> some = inspector.askLoops(loop -> loop.backlog(session, position)).stream()
                    .flatMap(List::stream)
                    .toList();
            return new Slice<>(some, some.isEmpty() ? null : some.getLast().position() + 1);
        });
    }

    /** Returns the position below which a session's queue was sent before its last connection ended. */
    public long sentEarlier(String clientId) {
        return inspector.read(view -> view.sentEarlier(clientId));
    }

    /** Returns the dead letters of a bridge, if there is one of this name. */
    public Optional<DeadLetters> deadLettersOfBridge(String name) {
        return bridges.all().stream()
                .map(RunningBridges.Running::retries)
                .filter(bridge -> bridge.name().equals(name))
                .map(bridge -> bridge.letters)
                .findFirst();
    }

    /** Returns the dead letters of a feed, which its reader keeps below a topic of its choice. A letter that is sent again enters the feed as it is. */
    public DeadLetters deadLettersOfFeed(String name, String topic) {
        return new DeadLetters(engine, feedId(name), topic, () -> {});
    }

    /** Tells when the store will be full, and names so many of the queues that only grow and all of removed bridges and feeds. */
    public StoreForecast forecast(int mostQueues) {
        return inspector.read(view -> view.forecast(mostQueues));
    }

    /** Lists retained messages in the order of their levels, after skipping some: those that match a filter, or all. */
    public Stream<RetainedInfo> retained(@Nullable String filter, long passedOver) {
        return inspector
                .retained(filter)
                .skip(passedOver)
                .map(value -> new RetainedInfo(
                        Messages.from(value.message(), engine.now().millis()),
                        value.publisherDisplayName(),
                        value.username(),
                        value.publishedAtMillis()));
    }

    /**
     * Counts the retained messages. While more than 10,000 are being written and none expires, that takes a scan, and a
     * count that took long is reused for 50 times as long.
     */
    public long retainedCount() {
        return metrics.retainedCount();
    }

    /** Deletes the retained messages that match a filter, or all, and returns how many. Subscribers are not told, and dead letters stay. */
    public long deleteRetained(@Nullable String filter) {
        return Inspector.sumOverBatches(
                inspector
                        .retained(filter)
                        .filter(value -> !value.isDeadLetter())
                        .map(value -> value.message().topic()),
                DELETED_AT_ONCE,
                topics -> Inspector.await(engine.submit(ticket -> new Command.DeleteRetained(ticket, topics))));
    }

    /** Ends a client's connection with 0x98, and leaves its session. Returns false if there is no such session. */
    public boolean disconnect(String clientId) {
        return intervene(clientId, Command.SessionAction.DISCONNECT) >= 0;
    }

    /** Disconnects a client, and ends its session too. The broker's own sessions are only disconnected. */
    public boolean endSession(String clientId) {
        return intervene(clientId, Command.SessionAction.END) >= 0;
    }

    /** Ends whichever of these sessions exist, a thousand to a commit. */
    public void endSessions(List<String> clientIds) {
        for (int from = 0; from < clientIds.size(); from += DELETED_AT_ONCE) {
            clientIds.subList(from, Math.min(clientIds.size(), from + DELETED_AT_ONCE)).stream()
                    .map(id -> order(id, Command.SessionAction.END))
                    .toList()
                    .forEach(Inspector::await);
        }
    }

    /**
     * Empties a session's queue, and returns how many messages that removed. A client is disconnected first. QoS 2 messages
     * that it may have seen stay, so that their exchanges finish.
     */
    public OptionalLong purge(String clientId) {
        long count = intervene(clientId, Command.SessionAction.PURGE);
        return count < 0 ? OptionalLong.empty() : OptionalLong.of(count);
    }

    private long intervene(String clientId, Command.SessionAction measure) {
        return Inspector.await(order(clientId, measure));
    }

    private CompletableFuture<Long> order(String clientId, Command.SessionAction measure) {
        return clientId.getBytes(UTF_8).length > 0xFFFF
                ? CompletableFuture.completedFuture(-1L)
                : engine.submit(ticket -> new Command.AdministerSession(ticket, clientId, measure));
    }

    /**
     * Lists the names below a topic: those with retained messages, and those seen since watching began. A call keeps the broker watching for 30 s.
     *
     * @param prefix empty, or a topic and a slash
     * @param from the first name to list
     */
    public TopicLevels topics(String prefix, String from, int most) {
        if ((!prefix.isEmpty() && !prefix.endsWith("/")) || from.contains("/") || (prefix + from).indexOf(0) >= 0) {
            throw new IllegalArgumentException("prefix must be empty or end with a slash, and from must be one level");
        }
        SeenTopics seen = traces.seenTopics();
        long nowMillis = engine.now().millis();
        var byName = new TreeMap<String, TopicLevel>(TopicLevel.ORDER);
        inspector
                .read(view -> view.retainedLevels(prefix, from, most + 1))
                .forEach(level -> byName.put(level.name(), level));
        seen.levels(prefix, from, most + 1, nowMillis)
                .forEach(level -> byName.merge(level.name(), level, TopicLevel::and));
        List<TopicLevel> levels = List.copyOf(byName.values());
        return new TopicLevels(
                levels.subList(0, Math.min(most, levels.size())),
                levels.size() > most ? levels.get(most).name() : null,
                seen.isSample(nowMillis));
    }

    /**
     * Starts recording the steps of messages that match a filter, that a client publishes or is to get, or both.
     *
     * @throws RefusedException if eight traces are running
     */
    public Trace trace(@Nullable String filter, @Nullable String clientId, Duration duration, int mostEvents) {
        return traces.trace(
                filter == null ? null : TopicFilter.of(filter).withoutShareName(), clientId, duration, mostEvents);
    }

    /** Returns the state of each bridge. */
    public List<BridgeInfo> bridges() {
        return bridges.all().stream()
                .map(bridge -> bridge.retries()
                        .describe(session(bridgeId(bridge.retries().name())), bridge.paused()))
                .toList();
    }

    /** Returns the way to add, change and delete bridges and feeds. */
    public Definitions definitions() {
        return definitions;
    }

    /** Returns the users of the built-in database. */
    public Users users() {
        return new Users(registry);
    }

    /** Returns the stored access rules by client id, which are tried first. */
    public StoredRules rulesByClientId() {
        return new StoredRules(registry, Table.CLIENT_RULES);
    }

    /** Returns the stored access rules by identity, which are tried second. */
    public StoredRules rulesByUser() {
        return new StoredRules(registry, Table.USER_RULES);
    }

    /** Returns the stored access rules for all clients, which are tried last. */
    public List<AccessRule> rulesForAll() {
        return new StoredRules(registry, Table.COMMON_RULES).find(ALL_CLIENTS).orElse(List.of());
    }

    /** Replaces the stored access rules for all clients. */
    public void setRulesForAll(List<AccessRule> rules) {
        new StoredRules(registry, Table.COMMON_RULES).put(ALL_CLIENTS, rules);
    }

    /** Returns the bans. */
    public Bans bans() {
        return bans;
    }

    /** Counts the logins that this node has refused. */
    public RefusedLogins refusedLogins() {
        return engine.refusedLogins().toInfo();
    }
}
