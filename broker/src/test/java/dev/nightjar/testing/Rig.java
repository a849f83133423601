package dev.nightjar.testing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.access.ClientIdBinding;
import dev.nightjar.access.Policy;
import dev.nightjar.admin.Metric;
import dev.nightjar.api.Authenticator;
import dev.nightjar.api.Authorizer;
import dev.nightjar.api.Client;
import dev.nightjar.api.Discard;
import dev.nightjar.api.Events;
import dev.nightjar.api.Interceptor;
import dev.nightjar.api.Limit;
import dev.nightjar.api.Message;
import dev.nightjar.internal.commitlog.CommitLog;
import dev.nightjar.internal.commitlog.Committer;
import dev.nightjar.internal.connection.Acceptor;
import dev.nightjar.internal.connection.Flapping;
import dev.nightjar.internal.connection.ListenerAccess;
import dev.nightjar.internal.connection.Quotas;
import dev.nightjar.internal.connection.Restrictions;
import dev.nightjar.internal.loop.LoopExecutor;
import dev.nightjar.internal.registry.RegistryChange;
import dev.nightjar.internal.session.BrokerLoop;
import dev.nightjar.internal.session.Engine;
import dev.nightjar.internal.session.Settings;
import dev.nightjar.internal.state.Command;
import dev.nightjar.internal.state.CommitRules;
import dev.nightjar.internal.state.StateLimits;
import dev.nightjar.internal.state.StateView;
import dev.nightjar.internal.store.MemoryStore;
import dev.nightjar.internal.store.Store;
import dev.nightjar.internal.time.BrokerTime;
import dev.nightjar.internal.time.Clock;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.ServiceLoader;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.function.Function;

/** The real engine on one thread, with a fake network, disk and clock. It runs only when the test does something. */
public final class Rig {
    /** Marks the tests that look at one process's store or limits, and so do not run on a cluster. */
    public static final String SINGLE_NODE = "single-node";

    /** One batch as the state machine got it. */
    public record Batch(List<Command> commands, BrokerTime time) {}

    /** Stands for the single node's log, where a module provides one as a service. Each loop is then a node of its own. */
    public interface Nodes {
        CommitLog open(int node, Store store, CommitLog.Config plan, CommitLog.Listener listener);

        /** Commits one step, and tells whether there was anything to do. */
        boolean commit();
    }

    public final Map<Limit, Long> limits = new EnumMap<>(Limit.class);
    public final List<Batch> history = new ArrayList<>();
    public FlakyStore store = new FlakyStore(1L << 30);
    public long heapBytes = 1L << 30;
    /** Stands for the allowance that follows from the heap, unless it is 0. */
    public long commitAllowanceBytes;

    public int loopCount = 2;
    public Authenticator authenticator;
    public Authorizer authorizer;
    public Policy policy;
    public Quotas quotas = new Quotas(Map.of());
    public Restrictions restrictions = Restrictions.NONE;
    public boolean userDatabase;
    public ClientIdBinding clientIds = ClientIdBinding.NONE;
    public Flapping flapping;
    public Events events;
    public Interceptor interceptor;
    public BiConsumer<Client, Message> onPublish;
    /** While set, nothing is committed. */
    public boolean logIsSlow;
    /** While set, the test runs each step itself. */
    public boolean stepping;

    private final List<ArrayDeque<Runnable>> tasks = new ArrayList<>();
    private final List<Command> submitted = new ArrayList<>();
    private long submittedBytes;
    private long millis = 1_800_000_000_000L;
    private long wallJumpMillis;
    private final Nodes nodes = ServiceLoader.load(Nodes.class).findFirst().orElse(null);
    private final List<Engine> engines = new ArrayList<>();
    private List<Acceptor> acceptors;
    private Committer committer;
    private int nextLoop;

    private List<Engine> engines() {
        if (engines.isEmpty()) {
            start();
        }
        return engines;
    }

    private List<BrokerLoop> loops() {
        return engines().stream().flatMap(engine -> engine.loops().stream()).toList();
    }

    public Settings settings() {
        var clock = new Clock() {
            @Override
            public long wallMillis() {
                return millis + wallJumpMillis;
            }

            @Override
            public long steadyMillis() {
                return millis - 1_900_000_000_000L;
            }
        };
        return new Settings(limits, heapBytes, clock, Runnable::run, Runnable::run, events, onPublish, interceptor);
    }

    public StateLimits bounds() {
        StateLimits usual = settings().stateLimits();
        return commitAllowanceBytes == 0
                ? usual
                : new StateLimits(
                        usual.sessions(),
                        usual.queuedPerSession(),
                        usual.transientBytes(),
                        usual.maxExpirySeconds(),
                        new CommitRules(commitAllowanceBytes, CommitRules.FORMAT));
    }

    private void start() {
        tasks.clear();
        submitted.clear();
        submittedBytes = 0;
        var executors = new ArrayList<LoopExecutor>();
        for (int i = 0; i < loopCount; i++) {
            var queue = new ArrayDeque<Runnable>();
            tasks.add(queue);
            executors.add(queue::add);
        }
        Settings settings = settings();
        var plan = new CommitLog.Config(bounds(), settings.clock(), new Command.ConfigureSessions(Map.of()));
        engines.clear();
        if (nodes == null) {
            engines.add(new Engine(settings, executors, listener -> localLog(plan, listener)));
        } else {
            for (LoopExecutor executor : executors) {
                engines.add(new Engine(
                        settings,
                        List.of(executor),
                        listener -> nodes.open(
                                engines.size(), new MemoryStore(store.usage().capacityBytes()), plan, listener)));
            }
            while (nodes.commit()) {}
        }
        acceptors = engines.stream()
                .flatMap(engine -> Acceptor.forLoopsOf(engine).stream())
                .toList();
        settleUnlessStepping();
    }

    private CommitLog localLog(CommitLog.Config plan, CommitLog.Listener listener) {
        committer = new Committer(store, plan, listener);
        return new CommitLog() {
            @Override
            public void submit(List<Command> commands, long bytes) {
                submitted.addAll(commands);
                submittedBytes += bytes;
            }

            @Override
            public <T> CompletableFuture<T> inspect(Function<StateView, T> question) {
                return CompletableFuture.completedFuture(question.apply(committer.view()));
            }

            @Override
            public void configure(Command.ConfigureSessions sessions) {
                submitted.add(sessions);
            }

            @Override
            public boolean isReady() {
                return committer.isReady();
            }

            @Override
            public Map<Metric, Long> metrics() {
                return Map.of();
            }

            @Override
            public void close() {}
        };
    }

    /** Opens a connection, on each loop in turn. */
    public FakeLink link() {
        ListenerAccess access = access();
        return new FakeLink(this, acceptors.get(nextLoop++ % loopCount), access);
    }

    private ListenerAccess access() {
        engines().forEach(engine -> engine.registerPolicy("rig", policy, userDatabase));
        return new ListenerAccess(
                "rig", authenticator, authorizer, policy, quotas, restrictions, userDatabase, clientIds, flapping);
    }

    public void reviewAccess() {
        engines().forEach(Engine::reviewAccess);
        settleUnlessStepping();
    }

    public TestClient open() {
        return new TestClient(link());
    }

    /** Connects an MQTT 5 client with a transient session. */
    public TestClient client(String id) {
        return client(Hello.of(id));
    }

    public TestClient client(Hello hello) {
        return open().connected(hello);
    }

    public boolean runTask(int loop) {
        Runnable task = tasks.get(loop).poll();
        if (task != null) {
            task.run();
        }
        return task != null;
    }

    public boolean commit() {
        if (nodes != null) {
            return !logIsSlow && nodes.commit();
        }
        // As in the real log, one more batch may be applied while a sync is under way.
        if (store.begunSyncs() > (submitted.isEmpty() || !committer.isReady() ? 0 : 1)) {
            store.finishSync();
            committer.releaseSynced();
            return true;
        }
        if (logIsSlow || (submitted.isEmpty() && committer.millisUntilDue() > 0)) {
            return false;
        }
        var commands = List.copyOf(submitted);
        long bytes = submittedBytes;
        submitted.clear();
        submittedBytes = 0;
        history.add(new Batch(commands, committer.now()));
        committer.commit(commands, bytes);
        return true;
    }

    /** Runs until there is nothing left to do. */
    public void settle() {
        for (boolean busy = true; busy; ) {
            busy = runTasks();
            busy |= commit();
        }
    }

    /** Runs what every loop has to do, and tells whether there was anything. */
    public boolean runTasks() {
        boolean any = false;
        for (int loop = 0; loop < tasks.size(); loop++) {
            while (runTask(loop)) {
                any = true;
            }
        }
        return any;
    }

    void settleUnlessStepping() {
        if (!stepping) {
            settle();
        }
    }

    public void passMillis(long count) {
        millis += count;
        loops().forEach(loop -> loop.eventLoop().execute(loop::tick));
        settleUnlessStepping();
    }

    /** Sets the time of day forward or back, as NTP does. No time passes. */
    public void jumpWallClock(long byMillis) {
        wallJumpMillis += byMillis;
        passMillis(0);
    }

    /** Cuts the power, and starts again after a while, with a time of day that is off by so much more. */
    public void crashFor(long downMillis, long wallErrorMillis) {
        millis += downMillis;
        wallJumpMillis += wallErrorMillis;
        crash();
    }

    /** Changes the registry through the first node, and returns the answer if it has come. */
    public Long changeRegistry(RegistryChange... changes) {
        var answer = engines().getFirst().submit(ticket -> new Command.ChangeRegistry(ticket, List.of(changes)));
        settleUnlessStepping();
        return answer.getNow(null);
    }

    /** Asks the first node about the state. */
    public <T> T inspect(Function<StateView, T> question) {
        return engines().get(0).log().inspect(question).join();
    }

    public void passSeconds(long count) {
        passMillis(1000 * count);
    }

    /** Cuts the power, and starts again on what reached the disk. Old clients hear nothing more. */
    public void crash(int survivingUnsyncedWrites) {
        store.losePower(survivingUnsyncedWrites);
        start();
    }

    public void crash() {
        crash(0);
    }

    public void shutDown() {
        List<CompletableFuture<Void>> stops =
                engines().stream().map(Engine::stop).toList();
        settle();
        assertThat(stops).allMatch(CompletableFuture::isDone);
    }

    public Map<Discard, Long> discards(String clientId) {
        // Each node counts what its own loops and the shared state gave up.
        var counts = new EnumMap<Discard, Long>(Discard.class);
        engines()
                .forEach(engine -> engine.discards()
                        .of(clientId)
                        .forEach((cause, count) -> counts.merge(cause, count, Math::max)));
        return counts;
    }

    public long heldBytes() {
        return loops().stream()
                .mapToLong(loop -> loop.buffers().memory().used())
                .sum();
    }
}
