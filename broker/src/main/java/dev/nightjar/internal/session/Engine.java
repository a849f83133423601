package dev.nightjar.internal.session;

import dev.nightjar.access.Policy;
import dev.nightjar.internal.commitlog.CommitLog;
import dev.nightjar.internal.loop.ByteGate;
import dev.nightjar.internal.loop.ClientEndpoint;
import dev.nightjar.internal.loop.LoopExecutor;
import dev.nightjar.internal.loop.LoopGroup;
import dev.nightjar.internal.observe.BrokerObserver;
import dev.nightjar.internal.observe.DiscardCounts;
import dev.nightjar.internal.observe.RefusedLoginCounts;
import dev.nightjar.internal.observe.SeenTopics;
import dev.nightjar.internal.observe.TraceRecording;
import dev.nightjar.internal.publish.SystemValues;
import dev.nightjar.internal.registry.RegistryMirror;
import dev.nightjar.internal.state.Command;
import dev.nightjar.internal.state.Effect;
import dev.nightjar.internal.state.PublishBatch;
import dev.nightjar.internal.time.BrokerClock;
import dev.nightjar.internal.time.BrokerTime;
import dev.nightjar.mqtt.codec.Via;
import dev.nightjar.mqtt.topic.SubscriptionIndex;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.LongFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Joins the event loops of one broker to each other and to the commit log. Any thread may call it. */
public final class Engine implements CommitLog.Listener {
    /** What is on its way when a subscriber falls behind still lands in its backlog, so this is kept small. */
    private static final long FORWARDED_BYTES_PER_LOOP = 2 << 20;

    private static final long CLUSTER_TRANSIT_BYTES = 4 << 20;

    private final Settings settings;
    private final BrokerClock clock;
    private final LoopGroup eventLoops;
    private final ByteGate toLog;
    private final ByteGate toOtherLoops;
    private final List<BrokerLoop> loops;
    private final CommitLog log;
    private final DiscardCounts discards = new DiscardCounts();
    private final SystemValues systemValues = new SystemValues();
    private final RefusedLoginCounts refusedLogins = new RefusedLoginCounts();
    private final OfflinePolicies policies;
    private final RegistryPropagation registry;
    private final AtomicInteger accessVersion = new AtomicInteger();
    private final Via via = new Via();
    private final AtomicLong replicaHeapBytes = new AtomicLong(Long.MAX_VALUE);

    /** What the state machine's deferred commands hold of {@link #toLog}. The log reports one commit at a time. */
    private long deferredBytes;

    /** Whether the log is open. It reports the effects of loading the state before that. */
    private volatile boolean started;

    /** Makes a loop on each executor. */
    public Engine(Settings settings, List<LoopExecutor> executors, Function<CommitLog.Listener, CommitLog> openLog) {
        this.settings = settings;
        clock = new BrokerClock(settings.clock());
        eventLoops = new LoopGroup(executors, clock);
        toLog = new ByteGate(settings.transitBytes());
        toOtherLoops = new ByteGate(Math.min(settings.transitBytes(), executors.size() * FORWARDED_BYTES_PER_LOOP));
        var mirror = new RegistryMirror();
        policies = new OfflinePolicies(mirror);
        registry = new RegistryPropagation(mirror, eventLoops, this::confirmRegistry);
        var shared = new BrokerLoop.Shared(
                settings,
                eventLoops,
                new SubscriptionIndex<>(),
                toLog,
                toOtherLoops,
                new AtomicLong(),
                new AtomicLong(),
                replicaHeapBytes,
                discards,
                systemValues,
                policies);
        loops = IntStream.range(0, executors.size())
                .mapToObj(number -> new BrokerLoop(number, shared, new LoopPeers()))
                .toList();
        log = openLog.apply(this);
        started = true;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // A node that cannot commit is not waited for.
    private void confirmRegistry(long revision) {
        submit(ticket -> new Command.ConfirmRegistry(ticket, revision));
    }

    public RegistryPropagation registry() {
        return registry;
    }

    public RefusedLoginCounts refusedLogins() {
        return refusedLogins;
    }

    public Settings settings() {
        return settings;
    }

    public List<BrokerLoop> loops() {
        return loops;
    }

    public CommitLog log() {
        return log;
    }

    public BrokerTime now() {
        return clock.now();
    }

    public DiscardCounts discards() {
        return discards;
    }

    /** Returns the name by which remote brokers recognise messages that have passed this one. */
    public Via via() {
        return via;
    }

    /** Makes a listener's rules known, for the sessions that came through it and are offline. */
    public void registerPolicy(String listener, @Nullable Policy policy, boolean userDatabase) {
        policies.register(listener, policy, userDatabase);
    }

    /** Publishes those of some {@code $SYS} values that have changed. */
    public void updateSystemValues(Map<String, String> values) {
        eventLoops
                .get(0)
                .execute(() -> systemValues.update(values, loops.getFirst().router()));
    }

    /** See {@link AdminCommands#submit}. */
    public CompletableFuture<Long> submit(LongFunction<Command.AdminCommand> command) {
        return loops.getFirst().adminCommands().submit(command);
    }

    /** Has every thread record for exactly these traces. The result completes once they all do. */
    public CompletableFuture<Void> trace(List<TraceRecording> recordings) {
        var ofStateMachine = new BrokerObserver(discards, null, null);
        ofStateMachine.trace(recordings);
        onEachLoop(loop -> loop.observer().trace(recordings));
        return CompletableFuture.allOf(caughtUp(), log.inspect(view -> view.observe(ofStateMachine)));
    }

    /** Starts sampling topics or, with null, stops. */
    public void sample(@Nullable SeenTopics seen) {
        onEachLoop(loop -> loop.observer().sample(seen));
    }

    /** Asks the hooks again about every connected client. */
    public void reviewAccess() {
        accessVersion.incrementAndGet();
        onEachLoop(loop -> loop.connections().forEachEndpoint(ClientEndpoint::reviewAccess));
    }

    /** Returns a number that rises with each {@link #reviewAccess()}. */
    public int accessVersion() {
        return accessVersion.get();
    }

    /** Ends every connection with 0x8B. The result completes when the last has closed its session. */
    public CompletableFuture<Void> stop() {
        return CompletableFuture.allOf(
                loops.stream().map(loop -> loop.connections().stop()).toArray(CompletableFuture<?>[]::new));
    }

    private void onEachLoop(Consumer<BrokerLoop> task) {
        loops.forEach(loop -> loop.eventLoop().execute(() -> task.accept(loop)));
    }

    @Override
    public void clockSet(long offsetMillis) {
        clock.setOffset(offsetMillis);
    }

    @Override
    public void heapLimitSet(long bytes) {
        replicaHeapBytes.set(bytes);
    }

    @Override
    public CompletableFuture<Void> caughtUp() {
        return eventLoops.caughtUp();
    }

    @Override
    public void committed(List<Effect> effects, long bytes) {
        long loopBits = 0;
        for (Effect effect : effects) {
            loopBits |= BrokerLoop.loopsConcernedBy(effect);
            if (effect instanceof Effect.CommitLoad load) {
                holdForDeferred(load.deferredBytes());
                toLog.enter(load.amplifiedBytes());
                bytes += load.amplifiedBytes();
            } else if (effect instanceof Effect.CommitFailed) {
                holdForDeferred(0);
            } else if (effect instanceof Effect.RegistryChanged change) {
                registry.onChanged(change, started && log.isReady());
            } else if (effect instanceof Effect.RegistryConfirmed confirmed) {
                registry.onConfirmed(confirmed);
            } else if (effect instanceof Effect.JoinedCluster) {
                registry.onJoinedCluster();
            }
        }
        eventLoops.post(loopBits, toLog, bytes, number -> loops.get(number).apply(effects));
        registry.afterCommit();
    }

    private void holdForDeferred(long bytes) {
        toLog.enter(Math.max(0, bytes - deferredBytes));
        toLog.leave(Math.max(0, deferredBytes - bytes));
        deferredBytes = bytes;
    }

    private final class LoopPeers implements BrokerLoop.Peers {
        @Override
        public void submit(List<Command> commands, long bytes) {
            log.submit(commands, bytes);
        }

        @Override
        public void forward(PublishBatch batch, long loopBits) {
            int bytes = batch.records().length;
            toOtherLoops.enter(bytes);
            eventLoops.post(
                    loopBits,
                    toOtherLoops,
                    bytes,
                    number -> loops.get(number).router().deliver(batch, 0, bytes, false));
        }

        @Override
        public void onLagChanged(int exceptLoop) {
            IntStream.range(0, loops.size())
                    .filter(number -> number != exceptLoop)
                    .forEach(number ->
                            eventLoops.get(number).execute(loops.get(number).backpressure()::onLagChanged));
        }

        @Override
        public void onJoinedCluster(long clusterId) {
            via.share(clusterId);
            toLog.lowerLimitTo(CLUSTER_TRANSIT_BYTES);
        }
    }
}
