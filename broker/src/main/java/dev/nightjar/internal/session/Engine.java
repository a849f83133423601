package dev.nightjar.internal.session;

import dev.nightjar.access.Policy;
import dev.nightjar.api.Client;
import dev.nightjar.api.Discard;
import dev.nightjar.internal.commitlog.CommitLog;
import dev.nightjar.internal.observe.Observer;
import dev.nightjar.internal.observe.Sampler;
import dev.nightjar.internal.observe.SeenTopics;
import dev.nightjar.internal.observe.TraceRecording;
import dev.nightjar.internal.observe.Tracer;
import dev.nightjar.internal.state.Command;
import dev.nightjar.internal.state.Effect;
import dev.nightjar.internal.state.Principal;
import dev.nightjar.internal.state.PublishBatch;
import dev.nightjar.internal.time.BrokerTime;
import dev.nightjar.mqtt.codec.Via;
import dev.nightjar.mqtt.topic.SubscriptionIndex;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.LongFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What the event loops of one broker share, and the one order in which messages and effects reach them. */
public final class Engine implements CommitLog.Listener {
    private static final SocketAddress OFFLINE = InetSocketAddress.createUnresolved("offline", 0);
    private static final long CROSSING_BYTES_PER_LOOP = 2 << 20;
    private static final long CLUSTER_TRANSIT_BYTES = 4 << 20;

    public final Settings settings;
    /** The subscriptions of connected clients, in a lane for each loop. */
    final SubscriptionIndex<Outbox> index = new SubscriptionIndex<>();

    final AtomicLong memoryUsed = new AtomicLong();
    final AtomicLong connectionCount = new AtomicLong();

    /** The connections from outside that have sent their CONNECT. */
    final AtomicLong clientCount = new AtomicLong();

    final AtomicInteger accessVersion = new AtomicInteger();
    final Via via = new Via();

    final Hooks hooks;
    final Gate toLog;
    final Gate toOtherLoops;
    private final Discards discards = new Discards();
    private final List<Loop> loops = new ArrayList<>();
    private final Object postingOrder = new Object();
    private final Map<String, Policy> policies = new ConcurrentHashMap<>();
    private final Announcements announcements;
    private final CommitLog log;
    private volatile long clockOffsetMillis;
    /** What the state machine's deferred commands hold of {@link #toLog}. The log reports one commit at a time. */
    private long deferredBytes;

    /** Makes a loop on each executor. */
    public Engine(Settings settings, List<LoopExecutor> executors, Function<CommitLog.Listener, CommitLog> logs) {
        this.settings = settings;
        hooks = new Hooks(settings);
        toLog = new Gate(settings.transitBytes());
        // What is under way when a subscriber falls behind still lands in its backlog, so this is kept small.
        toOtherLoops = new Gate(Math.min(settings.transitBytes(), executors.size() * CROSSING_BYTES_PER_LOOP));
        for (LoopExecutor executor : executors) {
            loops.add(new Loop(this, loops.size(), executors.size(), executor));
        }
        announcements = new Announcements(loops.get(0));
        log = logs.apply(this);
    }

    public List<Loop> loops() {
        return loops;
    }

    public CommitLog log() {
        return log;
    }

    public BrokerTime now() {
        return new BrokerTime(
                millisAt(settings.clock().steadyMillis()), settings.clock().wallMillis());
    }

    long millisAt(long steadyMillis) {
        return steadyMillis + clockOffsetMillis;
    }

    @Override
    public void clockSet(long offsetMillis) {
        clockOffsetMillis = offsetMillis;
    }

    public Discards discards() {
        return discards;
    }

    /** Makes a listener's policy known, for the sessions that came through it and are offline. */
    public void register(Access access) {
        if (access.policy() != null) {
            policies.put(access.name(), access.policy());
        }
    }

    public Announcements announcements() {
        return announcements;
    }

    /** Submits the order that is made for a ticket. The result completes on an event loop. */
    public CompletableFuture<Long> order(LongFunction<Command.AdminCommand> order) {
        return loops.get(0).orders.place(order);
    }

    /** Has every thread record for exactly these traces. The result completes once they all do. */
    public CompletableFuture<Void> trace(List<TraceRecording> recordings) {
        return CompletableFuture.allOf(Stream.concat(
                        loops.stream()
                                .map(loop -> CompletableFuture.runAsync(
                                        () -> loop.tracer = Tracer.of(recordings), loop::post)),
                        Stream.of(log.inspect(view ->
                                view.observe(Objects.requireNonNullElse(Tracer.of(recordings), Observer.NONE)))))
                .toArray(CompletableFuture<?>[]::new));
    }

    /** Starts sampling topics or, with null, stops. */
    public void sample(@Nullable SeenTopics seen) {
        loops.forEach(loop -> loop.post(() -> loop.sampler = seen == null ? null : new Sampler(seen)));
    }

    /** Asks the hooks again about every connected client. */
    public void reviewAccess() {
        accessVersion.incrementAndGet();
        loops.forEach(loop -> loop.post(loop::reviewAccess));
    }

    /** Returns the command that brings an offline session's rules, unless they cannot be known. */
    Optional<Command> screening(Effect.RulesWanted wanted) {
        Principal principal = wanted.principal();
        Policy policy = policies.get(principal.listener());
        var client = new Client(
                wanted.clientId(), principal.username(), wanted.identity(), OFFLINE, principal.protocolLevel(), null);
        return policy == null
                ? Optional.empty()
                : Hooks.ask(
                        "The policy",
                        () -> new Command.SweepQueue(
                                client.id(),
                                client.identity(),
                                principal,
                                Permissions.forQueue(client, policy.rulesFor(client))));
    }

    void joined(long clusterId) {
        via.share(clusterId);
        toLog.narrowTo(CLUSTER_TRANSIT_BYTES);
    }

    void discarded(String clientId, Discard cause, long count) {
        discards.add(clientId, cause, count);
        hooks.emit(events -> events.discarded(clientId, cause, count));
    }

    @Override
    public CompletableFuture<Void> caughtUp() {
        return CompletableFuture.allOf(loops.stream()
                .map(loop -> CompletableFuture.runAsync(() -> {}, loop::post))
                .toArray(CompletableFuture<?>[]::new));
    }

    @Override
    public void committed(List<Effect> effects, long bytes) {
        long concerned = 0;
        for (Effect effect : effects) {
            concerned |= Loop.concernedBy(effect);
            if (effect instanceof Effect.CommitLoad load) {
                holdForDeferred(load.deferredBytes());
                toLog.enter(load.amplifiedBytes());
                bytes += load.amplifiedBytes();
            } else if (effect instanceof Effect.CommitFailed) {
                holdForDeferred(0);
            }
        }
        post(concerned, toLog, bytes, loop -> loop.apply(effects));
    }

    private void holdForDeferred(long bytes) {
        toLog.enter(Math.max(0, bytes - deferredBytes));
        toLog.leave(Math.max(0, deferredBytes - bytes));
        deferredBytes = bytes;
    }

    /** Hands a burst to other loops, each of which finds its own subscribers. */
    void cross(PublishBatch batch, long loopBits) {
        toOtherLoops.enter(batch.records().length);
        post(
                loopBits,
                toOtherLoops,
                batch.records().length,
                loop -> loop.router.deliver(batch, 0, batch.records().length, false));
    }

    private void post(long loopBits, Gate gate, long bytes, Consumer<Loop> task) {
        long targets = loopBits & (-1L >>> (Long.SIZE - loops.size()));
        if (targets == 0) {
            gate.leave(bytes);
            return;
        }
        var remaining = new AtomicInteger(Long.bitCount(targets));
        // Without the lock, a publisher could hear of a commit and send a later message that reaches another loop
        // first.
        synchronized (postingOrder) {
            for (long rest = targets; rest != 0; rest &= rest - 1) {
                Loop loop = loops.get(Long.numberOfTrailingZeros(rest));
                loop.post(() -> {
                    try {
                        task.accept(loop);
                    } finally {
                        if (remaining.decrementAndGet() == 0) {
                            gate.leave(bytes);
                        }
                    }
                });
            }
        }
    }
}
