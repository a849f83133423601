package dev.nightjar.internal.session;

import dev.nightjar.admin.ConnectionInfo;
import dev.nightjar.admin.Metric;
import dev.nightjar.admin.QueuedMessage;
import dev.nightjar.admin.SessionInfo;
import dev.nightjar.api.Limit;
import dev.nightjar.internal.delivery.DeliveryServices;
import dev.nightjar.internal.delivery.LargeMessages;
import dev.nightjar.internal.delivery.PageReads;
import dev.nightjar.internal.loop.AdminCommands;
import dev.nightjar.internal.loop.ByteGate;
import dev.nightjar.internal.loop.ClientEndpoint;
import dev.nightjar.internal.loop.CommandBuffer;
import dev.nightjar.internal.loop.Connection;
import dev.nightjar.internal.loop.Connections;
import dev.nightjar.internal.loop.Ending;
import dev.nightjar.internal.loop.EventLoop;
import dev.nightjar.internal.loop.LoopGroup;
import dev.nightjar.internal.observe.BrokerObserver;
import dev.nightjar.internal.observe.DiscardCounts;
import dev.nightjar.internal.origin.Origin;
import dev.nightjar.internal.publish.Backpressure;
import dev.nightjar.internal.publish.FanOutLimiter;
import dev.nightjar.internal.publish.LiveSubscriber;
import dev.nightjar.internal.publish.PublishServices;
import dev.nightjar.internal.publish.Router;
import dev.nightjar.internal.publish.SystemValues;
import dev.nightjar.internal.registry.Table;
import dev.nightjar.internal.state.Command;
import dev.nightjar.internal.state.Effect;
import dev.nightjar.internal.state.PublishBatch;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.io.BufferPool;
import dev.nightjar.mqtt.io.MemoryBudget;
import dev.nightjar.mqtt.io.TrafficCounters;
import dev.nightjar.mqtt.topic.Lag;
import dev.nightjar.mqtt.topic.SubscriptionIndex;
import dev.nightjar.mqtt.topic.Topic;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;

/** One event loop's part of the broker. It builds what the loop's sessions share, ends each turn, and applies the effects of commits. */
public final class BrokerLoop {
    /** The index has a partition for each loop, and one for pending subscriptions. */
    public static final int MOST_LOOPS = Router.PENDING_PARTITION;

    /** What all loops share. */
    record Shared(
            Settings settings,
            LoopGroup loops,
            SubscriptionIndex<LiveSubscriber> index,
            ByteGate toLog,
            ByteGate toOtherLoops,
            AtomicLong memoryUsed,
            AtomicLong connectionCount,
            AtomicLong replicaHeapBytes,
            DiscardCounts discards,
            SystemValues systemValues,
            OfflinePolicies policies) {}

    /** The way to the commit log and to the other loops. */
    interface Peers {
        void submit(List<Command> commands, long bytes);

        /** Passes a batch to the loops whose bits are set, each of which finds its own subscribers. */
        void forward(PublishBatch batch, long loopBits);

        void onLagChanged(int exceptLoop);

        void onJoinedCluster(long clusterId);
    }

    private final int number;
    private final Shared shared;
    private final Peers peers;
    private final EventLoop loop;
    private final BufferPool buffers;
    private final BrokerObserver observer;
    private final CommandBuffer commands;
    private final Connections connections;
    private final AdminCommands adminCommands;
    private final Router router;
    private final Backpressure backpressure;
    private final FanOutLimiter fanOutLimiter;
    private final PageReads pageReads;
    private final LargeMessages largeMessages;
    private final SessionServices services;
    private final MessageView scratch = new MessageView();
    private long tickStateAtMillis = MessageView.NEVER;
    private long skewMillis;
    private boolean mustApplyRegistry;

    BrokerLoop(int number, Shared shared, Peers peers) {
        this.number = number;
        this.shared = shared;
        this.peers = peers;
        Settings settings = shared.settings;
        loop = shared.loops.get(number);
        var memory = new MemoryBudget(shared.memoryUsed, settings.connectionBytes(), shared.loops.size());
        buffers = new BufferPool(memory);
        observer = new BrokerObserver(shared.discards, settings.events(), settings.onPublish());
        commands = new CommandBuffer(shared.toLog, peers::submit);
        connections = new Connections(number, loop, commands, buffers, shared.connectionCount);
        adminCommands = new AdminCommands(loop, commands, connections::nextId);
        router = new Router(shared.index, number, peers::forward, observer);
        backpressure = new Backpressure(shared.index, router);
        fanOutLimiter = new FanOutLimiter(loop, shared.loops);
        pageReads = new PageReads(memory);
        largeMessages = new LargeMessages(memory, connections::isAnyStuck);
        var publish = new PublishServices(
                loop,
                router,
                commands,
                shared.toLog,
                shared.toOtherLoops,
                fanOutLimiter,
                backpressure,
                settings.interceptor(),
                settings.limit(Limit.PACKET_BYTES));
        var delivery = new DeliveryServices(
                loop,
                connections,
                commands,
                memory,
                pageReads,
                largeMessages,
                settings.limit(Limit.BACKLOG_BYTES_PER_CLIENT),
                this::announceLag,
                scratch,
                new Topic());
        services = new SessionServices(
                publish,
                delivery,
                observer,
                shared.index,
                number,
                shared.systemValues,
                settings,
                shared.replicaHeapBytes);
        // A task that threw may have dropped messages or answers, so no connection can be trusted to go on.
        loop.start(this::endTurn, () -> connections.abortAll(Ending.FAILURE));
    }

    public EventLoop eventLoop() {
        return loop;
    }

    public Connections connections() {
        return connections;
    }

    public CommandBuffer commands() {
        return commands;
    }

    public AdminCommands adminCommands() {
        return adminCommands;
    }

    public BufferPool buffers() {
        return buffers;
    }

    public BrokerObserver observer() {
        return observer;
    }

    Router router() {
        return router;
    }

    Backpressure backpressure() {
        return backpressure;
    }

    public Settings settings() {
        return shared.settings;
    }

    /** See {@link Session#open}. */
    public void openSession(
            Connection connection, Session.Request request, SessionClient client, Consumer<Session> onOpened) {
        Session.open(services, connection, request, client, onOpened);
    }

    /** Tells whether a connection must wait before it adds to the commit log, and if so pauses it. */
    public boolean waitsForLog(Connection connection, int requestBytes) {
        return connection.waitsAt(shared.toLog, requestBytes);
    }

    /** Must be called after a connection has handled what its client sent. */
    public void afterRequests() {
        if (commands.isLarge()) {
            router.endTurn();
            commands.submit();
        }
        connections.reclaimMemory();
    }

    private void endTurn() {
        try {
            router.endTurn();
            connections.endTurn(observer::reportDiscards);
            largeMessages.endTurn(loop.steadyMillis());
            fanOutLimiter.endTurn();
            backpressure.endTurn();
            observer.reportDiscards();
            commands.submit();
        } finally {
            scratch.clear();
        }
    }

    /** Makes time pass. Call it on this loop's thread, every {@link EventLoop#TICK_MILLIS}. */
    public void tick() {
        loop.run(() -> {
            loop.runDueTimers();
            backpressure.reviewAll();
            observer.tick();
            connections.reclaimMemory();
            // The state machine stores a jump of the time of day, or a restart would take it for time that has passed.
            boolean jumped = number == 0 && loop.now().hasJumpedFrom(skewMillis);
            skewMillis = jumped ? loop.now().skewMillis() : skewMillis;
            if (jumped || loop.nowMillis() >= tickStateAtMillis) {
                tickStateAt(loop.nowMillis());
            }
        });
    }

    private void tickStateAt(long millis) {
        boolean due = millis <= loop.nowMillis();
        tickStateAtMillis = due ? MessageView.NEVER : millis;
        // While the broker stops, commands that were deferred still need their ticks.
        if (due && !connections.haveAllStopped()) {
            shared.loops.afterAll(loop, () -> commands.add(new Command.Tick(), 0));
        }
    }

    private void announceLag(Origin subscriber, Lag lag) {
        backpressure.onLagChanged();
        peers.onLagChanged(number);
        if (router.isInCluster()) {
            commands.add(new Command.SetLag(subscriber, lag), 0);
        }
    }

    /** Returns a bit for each loop that must see an effect. The first loop handles those that concern no connection and need handling once. */
    static long loopsConcernedBy(Effect effect) {
        if (effect instanceof Effect.OnConnection on) {
            return 1L << Connections.loopNumberOf(on.connection());
        }
        return effect instanceof Effect.WakeAt
                        || effect instanceof Effect.Discarded
                        || effect instanceof Effect.RulesWanted
                        || effect instanceof Effect.CommitLoad
                ? 1
                : -1;
    }

    void apply(List<Effect> effects) {
        for (Effect effect : effects) {
            if ((loopsConcernedBy(effect) >> number & 1) != 0) {
                apply(effect);
            }
        }
        if (mustApplyRegistry) {
            mustApplyRegistry = false;
            connections.forEachEndpoint(ClientEndpoint::onRegistryChanged);
        }
    }

    private void apply(Effect effect) {
        switch (effect) {
            case Effect.AdminResult result -> adminCommands.complete(result);
            case Effect.OnConnection on -> {
                if (effect instanceof Effect.PageRead) {
                    pageReads.finished();
                }
                Connection connection = connections.find(on.connection());
                if (connection != null) {
                    connection.onEffect(on);
                }
            }
            case Effect.Deliver deliver -> router.deliver(deliver.batch(), deliver.from(), deliver.to(), true);
            case Effect.Discarded discarded ->
                observer.onDiscarded(discarded.clientId(), discarded.cause(), discarded.count());
            case Effect.RulesWanted wanted -> shared.policies.answer(wanted).ifPresent(sweep -> commands.add(sweep, 0));
            case Effect.RegistryChanged changed ->
                mustApplyRegistry |= changed.adds(Table.BANS) || changed.touches(Table.COMMON_RULES);
            case Effect.WakeAt wake -> tickStateAt(wake.millis());
            case Effect.StateLoaded loaded -> {
                router.onStateLoaded(loaded.index());
                backpressure.onStateLoaded(loaded.index());
            }
            case Effect.LagChanged _ -> backpressure.onLagChanged();
            case Effect.JoinedCluster joined -> {
                router.onJoinedCluster(joined.nodeEpoch());
                peers.onJoinedCluster(joined.clusterId());
            }
            case Effect.CommitFailed _ -> {
                adminCommands.failAll();
                connections.abortAll(Ending.STORE_FAILURE);
                pageReads.reset();
            }
            default -> {}
        }
    }

    /** Returns this loop's part of the broker's metrics. Call it on this loop's thread. */
    public Map<Metric, Long> metrics() {
        var metrics = new EnumMap<>(observer.metrics());
        TrafficCounters traffic = buffers.traffic();
        metrics.put(Metric.PACKETS_RECEIVED, traffic.packetsIn());
        metrics.put(Metric.PACKETS_SENT, traffic.packetsOut());
        metrics.put(Metric.BYTES_RECEIVED, traffic.bytesIn());
        metrics.put(Metric.BYTES_SENT, traffic.bytesOut());
        metrics.put(Metric.BUFFERED_BYTES, buffers.memory().used());
        return metrics;
    }

    /** Describes the connections of those sessions that have one here. Call it on this loop's thread. */
    public Map<String, ConnectionInfo> describe(List<SessionInfo> sessions) {
        var found = new HashMap<String, ConnectionInfo>();
        sessions.forEach(info -> find(info).ifPresent(session -> found.put(info.clientId(), session.describe())));
        return found;
    }

    /** Lists some of what waits in memory for a session, if it is connected here. Call it on this loop's thread. */
    public List<QueuedMessage> backlog(SessionInfo info, long from) {
        return find(info).map(session -> session.outbox().listBacklog(from)).orElse(List.of());
    }

    private Optional<Session> find(SessionInfo info) {
        Connection connection = connections.find(info.connection());
        return connection != null
                        && connection.attachment() instanceof Session session
                        && session.origin().clientId().equals(info.clientId())
                ? Optional.of(session)
                : Optional.empty();
    }
}
