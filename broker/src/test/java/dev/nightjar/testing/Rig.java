package dev.nightjar.testing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.access.Policy;
import dev.nightjar.admin.Metric;
import dev.nightjar.api.Authenticator;
import dev.nightjar.api.Authorizer;
import dev.nightjar.api.Client;
import dev.nightjar.api.Discard;
import dev.nightjar.api.Events;
import dev.nightjar.api.Limit;
import dev.nightjar.api.Message;
import dev.nightjar.log.Clock;
import dev.nightjar.log.CommitLog;
import dev.nightjar.log.Committer;
import dev.nightjar.session.Access;
import dev.nightjar.session.Engine;
import dev.nightjar.session.Loop;
import dev.nightjar.session.Quotas;
import dev.nightjar.session.Settings;
import dev.nightjar.state.Command;
import dev.nightjar.state.StateView;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.BiConsumer;
import java.util.function.Function;

/** The real engine on one thread, with a fake network, disk and clock. It runs only when the test does something. */
public final class Rig {
    /** One batch as the state machine got it. */
    public record Batch(List<Command> commands, long wallMillis) {}

    public final Map<Limit, Long> limits = new EnumMap<>(Limit.class);
    public final List<Batch> history = new ArrayList<>();
    public FlakyStore store = new FlakyStore(1L << 30);
    public long heapBytes = 1L << 30;
    public int loopCount = 2;
    public Authenticator authenticator;
    public Authorizer authorizer;
    public Policy policy;
    public Quotas quotas = new Quotas(Map.of());
    public Events events;
    public BiConsumer<Client, Message> onPublish;
    /** While set, nothing is committed. */
    public boolean logIsSlow;
    /** While set, the test runs each step itself. */
    public boolean stepping;

    private final List<ArrayDeque<Runnable>> tasks = new ArrayList<>();
    private final List<Command> submitted = new ArrayList<>();
    private long submittedBytes;
    private long millis = 1_800_000_000_000L;
    private Engine engine;
    private Committer committer;
    private int nextLoop;

    private Engine engine() {
        if (engine == null) {
            start();
        }
        return engine;
    }

    public Settings settings() {
        var clock = new Clock() {
            @Override
            public long wallMillis() {
                return millis;
            }

            @Override
            public long steadyMillis() {
                return millis - 1_900_000_000_000L;
            }
        };
        return new Settings(limits, heapBytes, clock, Runnable::run, Runnable::run, events, onPublish);
    }

    private void start() {
        tasks.clear();
        submitted.clear();
        submittedBytes = 0;
        var executors = new ArrayList<Executor>();
        for (int i = 0; i < loopCount; i++) {
            var queue = new ArrayDeque<Runnable>();
            tasks.add(queue);
            executors.add(queue::add);
        }
        Settings settings = settings();
        engine = new Engine(settings, executors, listener -> {
            committer = new Committer(store, settings.bounds(), settings.clock(), listener);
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
                public boolean isReady() {
                    return committer.isReady();
                }

                @Override
                public Map<Metric, Long> figures() {
                    return Map.of();
                }

                @Override
                public void close() {}
            };
        });
        settleUnlessStepping();
    }

    /** Opens a connection, on each loop in turn. */
    public FakeLink link() {
        Loop loop = engine().loops().get(nextLoop++ % loopCount);
        return new FakeLink(this, loop, access());
    }

    private Access access() {
        var access = new Access("rig", authenticator, authorizer, policy, quotas, false);
        engine.register(access);
        return access;
    }

    public void reviewAccess() {
        engine().reviewAccess();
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
        if (logIsSlow || (submitted.isEmpty() && committer.millisUntilDue() > 0)) {
            return false;
        }
        var commands = List.copyOf(submitted);
        long bytes = submittedBytes;
        submitted.clear();
        submittedBytes = 0;
        history.add(new Batch(commands, millis));
        committer.commit(commands, bytes);
        return true;
    }

    /** Runs until there is nothing left to do. */
    public void settle() {
        for (boolean busy = true; busy; ) {
            busy = false;
            for (int loop = 0; loop < tasks.size(); loop++) {
                while (runTask(loop)) {
                    busy = true;
                }
            }
            busy |= commit();
        }
    }

    void settleUnlessStepping() {
        if (!stepping) {
            settle();
        }
    }

    public void passMillis(long count) {
        millis += count;
        engine().loops().forEach(loop -> loop.post(loop::tick));
        settleUnlessStepping();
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
                engine().loops().stream().map(Loop::stop).toList();
        settle();
        assertThat(stops).allMatch(CompletableFuture::isDone);
    }

    public Map<Discard, Long> discards(String clientId) {
        return engine().discards().of(clientId);
    }

    public long heldBytes() {
        return engine().loops().stream().mapToLong(Loop::heldBytes).sum();
    }
}
