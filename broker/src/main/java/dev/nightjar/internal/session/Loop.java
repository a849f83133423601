package dev.nightjar.internal.session;

import dev.nightjar.admin.ConnectionInfo;
import dev.nightjar.admin.Metric;
import dev.nightjar.admin.QueuedMessage;
import dev.nightjar.admin.SessionInfo;
import dev.nightjar.api.Discard;
import dev.nightjar.api.Limit;
import dev.nightjar.internal.observe.Sampler;
import dev.nightjar.internal.observe.Tracer;
import dev.nightjar.internal.origin.Origin;
import dev.nightjar.internal.state.Command;
import dev.nightjar.internal.state.Effect;
import dev.nightjar.internal.time.BrokerTime;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.codec.Properties;
import dev.nightjar.mqtt.codec.PublishDecoder;
import dev.nightjar.mqtt.codec.Reader;
import dev.nightjar.mqtt.io.BufferPool;
import dev.nightjar.mqtt.io.Link;
import dev.nightjar.mqtt.io.MemoryBudget;
import dev.nightjar.mqtt.io.TrafficCounters;
import dev.nightjar.mqtt.topic.SubscriptionIndex;
import dev.nightjar.mqtt.topic.Topic;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The connections of one thread. Work comes in turns: whatever is ready is handled, and then each connection's output
 * is written once and the commands go to the log together.
 */
public final class Loop {
    /** The index has a lane for each loop, and one for subscriptions that the commit log has not answered yet. */
    public static final int MOST_LOOPS = SubscriptionIndex.PARTITIONS - 1;

    static final int PENDING_LANE = MOST_LOOPS;

    /** How often {@link #tick()} must be called. */
    public static final long TICK_MILLIS = 50;

    private static final Logger LOG = LoggerFactory.getLogger(Loop.class);
    private static final int NUMBER_BITS = Integer.numberOfTrailingZeros(SubscriptionIndex.PARTITIONS);

    final Engine engine;
    final MemoryBudget memory;
    final BufferPool buffers;
    final Router router;
    final Commands commands;
    final Timers timers = new Timers();
    final PageReads pageReads;
    final LargeMessages largeMessages;
    final FanOutPacer pacer = new FanOutPacer(this);
    final Backpressure backpressure;
    final Orders orders = new Orders(this);
    final int packetLimit;
    // Each is used for one packet or message at a time, so connections need none of their own.
    final Reader reader = new Reader();
    final Properties properties = new Properties();
    final PublishDecoder decoder = new PublishDecoder();
    final MessageView outgoing = new MessageView();

    // Null while nobody watches.
    @Nullable
    Tracer tracer;

    @Nullable
    Sampler sampler;

    /** The broker's own time, which deadlines follow. */
    long nowMillis;

    long wallMillis;
    long steadyMillis;
    /** Counts the turns. */
    long turn;

    private final Topic outgoingTopic = new Topic();
    private final int number;
    private final LoopExecutor executor;

    private final Map<Long, Connection> connections = new HashMap<>();
    private final List<Connection> busy = new ArrayList<>();
    private long serial;
    private boolean inTurn;
    private long gatheredBytes;

    private long wakeStateAtMillis = MessageView.NEVER;
    private long skewMillis;
    private @Nullable CompletableFuture<Void> stopped;

    Loop(Engine engine, int number, int loopCount, LoopExecutor executor) {
        this.engine = engine;
        this.number = number;
        this.executor = executor;
        memory = new MemoryBudget(engine.memoryUsed, engine.settings.connectionBytes(), loopCount);
        buffers = new BufferPool(memory);
        router = new Router(engine, this, number);
        backpressure = new Backpressure(engine.index, router);
        commands = new Commands(engine);
        pageReads = new PageReads(memory);
        largeMessages =
                new LargeMessages(memory, () -> connections.values().stream().anyMatch(Connection::isStuck));
        packetLimit = (int) engine.settings.limit(Limit.PACKET_BYTES);
    }

    /** Starts a connection. Call it on this loop's thread. */
    public Connection open(Link link, Access access) {
        return open(link, access, null);
    }

    /** Starts a connection, which a bridge may have dialled. */
    Connection open(Link link, Access access, @Nullable Bridging bridging) {
        beginTurn();
        var connection = new Connection(this, nextConnectionId(), link, access, bridging);
        connections.put(serial, connection);
        if (stopped != null) {
            connection.end(Ending.SHUTDOWN);
        } else if (!link.isProxied()) {
            connection.countSocket();
        }
        return connection;
    }

    long nextConnectionId() {
        return ++serial << NUMBER_BITS | number;
    }

    /** Any thread may call this. */
    public boolean isInChargeOf(String sessionId) {
        return engine.log().ownsSession(sessionId);
    }

    boolean isStopped() {
        return stopped != null;
    }

    static int numberOf(long connection) {
        return (int) connection & (SubscriptionIndex.PARTITIONS - 1);
    }

    int number() {
        return number;
    }

    @Nullable
    Connection connection(long id) {
        return numberOf(id) == number ? connections.get(Origin.withoutNodeEpoch(id) >>> NUMBER_BITS) : null;
    }

    /** Splits the topic of a message that had to wait. */
    Topic topicOf(MessageView message) {
        outgoingTopic.set(message);
        return outgoingTopic;
    }

    /** Has every loop look again at whether its publishers must wait. */
    void announceLag() {
        backpressure.lagChanged();
        engine.loops().stream()
                .filter(other -> other != this)
                .forEach(other -> other.post(other.backpressure::lagChanged));
    }

    void reviewAccess() {
        List.copyOf(connections.values()).forEach(Connection::reviewAccess);
    }

    void closed(Connection connection) {
        connections.remove(connection.id >>> NUMBER_BITS);
    }

    /** Counts a message that an in-process client gave up. Any thread may call this. */
    public void countDiscard(String clientId, Discard cause) {
        post(() -> engine.discarded(clientId, cause, 1));
    }

    /** Runs a task on this loop, from any thread. Once the loop's thread has ended, the task is dropped. */
    public void post(Runnable task) {
        try {
            executor.execute(() -> run(task));
        } catch (RejectedExecutionException e) {
            LOG.debug("A task came after its event loop had ended", e);
        }
    }

    void postAfterIo(Runnable task) {
        executor.executeAfterIo(() -> run(task));
    }

    /** Runs a task on this loop once every loop has handled what it has been given so far. */
    @SuppressWarnings("FutureReturnValueIgnored") // Posting cannot fail.
    void afterAllLoops(Runnable task) {
        engine.caughtUp().thenRun(() -> post(task));
    }

    /** Returns the broker's time. Any thread may call this. */
    public BrokerTime now() {
        return engine.now();
    }

    /** Work that was cut short may have dropped messages or answers, so no connection can be trusted to go on. */
    private void run(Runnable task) {
        try {
            beginTurn();
            task.run();
        } catch (RuntimeException | Error e) {
            LOG.error("An event loop failed unexpectedly, so its clients are disconnected", e);
            abortAll(Ending.FAILURE);
        }
    }

    private void abortAll(Ending why) {
        List.copyOf(connections.values()).forEach(connection -> connection.abort(why));
    }

    void beginTurn() {
        if (!inTurn) {
            inTurn = true;
            wallMillis = engine.settings.clock().wallMillis();
            steadyMillis = engine.settings.clock().steadyMillis();
            nowMillis = engine.millisAt(steadyMillis);
            turn++;
            executor.execute(() -> run(this::endTurn));
        }
    }

    /** Has the connection finish its turn when the loop does. */
    void markBusy(Connection connection) {
        busy.add(connection);
    }

    /** Writes output early when one turn gathers more than the pool should lend. */
    void gathering(int bytes) {
        gatheredBytes += bytes;
        if (gatheredBytes > buffers.gatherLimit()) {
            gatheredBytes = 0;
            busy.forEach(connection -> connection.output.flush());
        }
    }

    /** Hears that a connection's bytes have been handled. */
    void afterRead() {
        if (commands.isLarge()) {
            router.endTurn();
            commands.submit();
        }
        relieveMemory();
    }

    private void endTurn() {
        try {
            router.endTurn();
            // Finishing may make other connections busy, which lengthens the list.
            for (int i = 0; i < busy.size(); i++) {
                busy.get(i).endTurn();
                relieveMemory();
            }
            largeMessages.endTurn(steadyMillis);
            pacer.endTurn();
            backpressure.endTurn();
            commands.submit();
        } finally {
            busy.clear();
            gatheredBytes = 0;
            outgoing.clear();
            inTurn = false;
        }
        if (stopped != null && connections.isEmpty()) {
            stopped.complete(null);
        }
    }

    /** If memory is exhausted, takes it back: first from stuck connections, then from those that hold the most and have been quiet the longest. */
    void relieveMemory() {
        if (memory.isExhausted()) {
            Iterator<Connection> holders = connections.values().stream()
                    .filter(connection -> connection.heldBytes() > 0)
                    .sorted(Comparator.comparing(Connection::isStuck)
                            .thenComparingLong(Connection::weightedHeldBytes)
                            .reversed())
                    .iterator();
            while (holders.hasNext() && !memory.isRelieved()) {
                holders.next().giveMemoryBack();
            }
        }
    }

    /** Makes time pass. Call it on this loop's thread. */
    public void tick() {
        run(() -> {
            timers.run(steadyMillis);
            backpressure.reviewAll();
            if (sampler != null) {
                sampler.tick();
            }
            relieveMemory();
            var now = new BrokerTime(nowMillis, wallMillis);
            // The state machine stores a jump of the time of day, or a restart would take it for time gone by.
            boolean jumped = number == 0 && now.hasJumpedFrom(skewMillis);
            skewMillis = jumped ? now.skewMillis() : skewMillis;
            if (jumped || nowMillis >= wakeStateAtMillis) {
                wakeState(nowMillis);
            }
        });
    }

    private void wakeState(long atMillis) {
        wakeStateAtMillis = atMillis <= nowMillis ? MessageView.NEVER : atMillis;
        // While the broker stops, commands that were deferred still need their ticks.
        if (atMillis <= nowMillis && (stopped == null || engine.connectionCount.get() > 0)) {
            afterAllLoops(() -> commands.add(new Command.Tick(), 0));
        }
    }

    /** Returns a bit for each loop that must see an effect. */
    static long concernedBy(Effect effect) {
        if (effect instanceof Effect.OnConnection on) {
            return 1L << numberOf(on.connection());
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
            if ((concernedBy(effect) >> number & 1) != 0) {
                apply(effect);
            }
        }
    }

    private void apply(Effect effect) {
        if (effect instanceof Effect.AdminResult completed) {
            orders.complete(completed);
        } else if (effect instanceof Effect.OnConnection on) {
            if (effect instanceof Effect.PageRead) {
                pageReads.finished();
            }
            Connection connection = connection(on.connection());
            if (connection != null) {
                connection.onEffect(on);
            }
        } else if (effect instanceof Effect.Deliver deliver) {
            router.deliver(deliver.batch(), deliver.from(), deliver.to(), true);
        } else if (effect instanceof Effect.Discarded discarded) {
            engine.discarded(discarded.clientId(), discarded.cause(), discarded.count());
        } else if (effect instanceof Effect.RulesWanted wanted) {
            engine.screening(wanted).ifPresent(screen -> commands.add(screen, 0));
        } else if (effect instanceof Effect.WakeAt wake) {
            wakeState(wake.millis());
        } else if (effect instanceof Effect.StateLoaded started) {
            router.useStateIndex(started.index());
            backpressure.useStateIndex(started.index());
        } else if (effect instanceof Effect.LagChanged) {
            backpressure.lagChanged();

        } else if (effect instanceof Effect.JoinedCluster seated) {
            router.takeSeat(seated.nodeEpoch());
            engine.joined(seated.clusterId());
        } else if (effect instanceof Effect.CommitFailed) {
            orders.failAll();
            abortAll(Ending.STORE_FAILURE);
            pageReads.reset();
        }
    }

    /** Ends every connection with 0x8B. The result completes when the last has left its session. */
    public CompletableFuture<Void> stop() {
        var done = new CompletableFuture<Void>();
        post(() -> {
            stopped = done;
            List.copyOf(connections.values()).forEach(connection -> connection.evict(Ending.SHUTDOWN));
        });
        return done;
    }

    /** Returns this loop's part of the broker's figures. Call it on this loop's thread. */
    public Map<Metric, Long> metrics() {
        var figures = new EnumMap<>(metricsOf(buffers.traffic));
        figures.put(Metric.BUFFERED_BYTES, heldBytes());
        return figures;
    }

    /** Describes the connections of those sessions that have one here. Call it on this loop's thread. */
    public Map<String, ConnectionInfo> describe(List<SessionInfo> sessions) {
        var found = new HashMap<String, ConnectionInfo>();
        for (SessionInfo session : sessions) {
            connectionOf(session).flatMap(Connection::describe).ifPresent(info -> found.put(session.clientId(), info));
        }
        return found;
    }

    /** Lists some of what waits in memory for a session, if it is connected here. Call it on this loop's thread. */
    public List<QueuedMessage> backlog(SessionInfo session, long from) {
        return connectionOf(session).map(connection -> connection.backlog(from)).orElse(List.of());
    }

    private Optional<Connection> connectionOf(SessionInfo session) {
        return Optional.ofNullable(connection(session.connection()))
                .filter(connection -> session.clientId().equals(connection.clientId));
    }

    /** Returns what this loop's connections hold of the memory budget. */
    public long heldBytes() {
        return memory.used();
    }

    /** Returns how much to read from a socket at once. */
    public int readBytes() {
        return (int) Math.max(32 << 10, Math.min(640 << 10, memory.fairShare() / 32));
    }

    /** Tells whether reads should be small, because many packets already wait. */
    public boolean readsSparingly() {
        return memory.hasMuchInput();
    }

    private static Map<Metric, Long> metricsOf(TrafficCounters traffic) {
        return Map.of(
                Metric.SOCKETS,
                traffic.sockets,
                Metric.CONNECTS,
                traffic.connects,
                Metric.PACKETS_RECEIVED,
                traffic.packetsIn,
                Metric.PACKETS_SENT,
                traffic.packetsOut,
                Metric.MESSAGES_RECEIVED,
                traffic.messagesIn,
                Metric.MESSAGES_SENT,
                traffic.messagesOut,
                Metric.BYTES_RECEIVED,
                traffic.bytesIn,
                Metric.BYTES_SENT,
                traffic.bytesOut,
                Metric.PAYLOAD_BYTES_RECEIVED,
                traffic.payloadBytesIn,
                Metric.PAYLOAD_BYTES_SENT,
                traffic.payloadBytesOut);
    }
}
