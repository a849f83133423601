package dev.nightjar.internal.loop;

import static java.util.Objects.requireNonNull;

import dev.nightjar.internal.time.BrokerClock;
import dev.nightjar.internal.time.BrokerTime;
import java.util.Comparator;
import java.util.TreeSet;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One thread's tasks, time and timers. Work comes in turns: whatever is ready is handled, and then the turn ends, so that each
 * connection's output is written once. Time stands still during a turn.
 */
public final class EventLoop implements Executor {
    /** How often timers are looked at. */
    public static final long TICK_MILLIS = 50;

    private static final Logger LOG = LoggerFactory.getLogger(EventLoop.class);

    /** A task that runs once when its time has come, unless it is cancelled first. */
    public record Timer(long atMillis, long serial, Runnable task) {}

    private final LoopExecutor executor;
    private final BrokerClock clock;
    private final TreeSet<Timer> timers =
            new TreeSet<>(Comparator.comparingLong(Timer::atMillis).thenComparingLong(Timer::serial));
    private Runnable onTurnEnd = () -> {};
    private Runnable onFailure = () -> {};
    private long timerSerial;
    private boolean inTurn;
    private long turn;
    private long steadyMillis;
    private long nowMillis;
    private BrokerTime now = new BrokerTime(0, 0);

    public EventLoop(LoopExecutor executor, BrokerClock clock) {
        this.executor = executor;
        this.clock = clock;
    }

    /** Says what ends each turn, and what to do after a task has thrown. */
    public void start(Runnable turnEnd, Runnable failure) {
        onTurnEnd = turnEnd;
        onFailure = failure;
    }

    /** Runs a task on this loop, from any thread. Once the loop's thread has ended, the task is dropped. */
    @Override
    public void execute(Runnable task) {
        try {
            executor.execute(() -> run(task));
        } catch (RejectedExecutionException e) {
            LOG.debug("A task came after its event loop had ended", e);
        }
    }

    /** Runs a task once the sockets have been polled. */
    public void executeAfterIo(Runnable task) {
        executor.executeAfterIo(() -> run(task));
    }

    /** Runs a task at once. Call it on this loop's thread. */
    public void run(Runnable task) {
        try {
            beginTurn();
            task.run();
        } catch (RuntimeException | Error e) {
            LOG.error("An event loop failed unexpectedly, so its clients are disconnected", e);
            onFailure.run();
        }
    }

    /** Begins a turn, unless one is under way. Whatever enters the loop other than as a task must call this first. */
    public void beginTurn() {
        if (!inTurn) {
            inTurn = true;
            turn++;
            steadyMillis = clock.steadyMillis();
            now = clock.at(steadyMillis);
            nowMillis = now.millis();
            executor.execute(() -> run(this::endTurn));
        }
    }

    private void endTurn() {
        try {
            onTurnEnd.run();
        } finally {
            inTurn = false;
        }
    }

    /** Returns a number that rises with each turn. */
    public long turn() {
        return turn;
    }

    /** Returns the monotonic time, for time-outs. */
    public long steadyMillis() {
        return steadyMillis;
    }

    /** Returns the broker's time, which stored deadlines follow. */
    public long nowMillis() {
        return nowMillis;
    }

    public BrokerTime now() {
        return now;
    }

    public Timer schedule(long delayMillis, Runnable task) {
        var timer = new Timer(steadyMillis + delayMillis, timerSerial++, task);
        timers.add(timer);
        return timer;
    }

    public void cancel(@Nullable Timer timer) {
        if (timer != null) {
            timers.remove(timer);
        }
    }

    public void runDueTimers() {
        while (!timers.isEmpty() && timers.first().atMillis <= steadyMillis) {
            requireNonNull(timers.pollFirst()).task.run();
        }
    }
}
