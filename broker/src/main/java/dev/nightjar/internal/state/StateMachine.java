package dev.nightjar.internal.state;

import dev.nightjar.internal.store.Room;
import dev.nightjar.internal.store.Store;
import dev.nightjar.internal.time.BrokerTime;
import dev.nightjar.mqtt.codec.MessageView;
import java.util.List;
import java.util.function.LongFunction;

/** Applies batches of commands to the store. After any exception it must be replaced by one loaded afresh. */
public final class StateMachine {
    /** Less than this is not worth an {@link Effect.CommitLoad}. */
    private static final long NOTABLE_BYTES = 256 << 10;

    private final StateContext step;
    private final StoredClock clock;
    private final DeferredCommands deferred = new DeferredCommands();
    private final Retained retained;
    private final Groups groups;
    private final Publishing publishing;
    private final Subscribing subscribing;
    private final Sessions sessions;
    private final Dispatcher dispatcher;
    private final StorePressure crowding;
    private Forecasts forecasts = new Forecasts();
    private long announcedDeadline = MessageView.NEVER;
    private long announcedDeferredBytes = -1;

    /** Loads a single node's state. What a restart brings about is committed with the first batches. */
    public StateMachine(Store store, StateLimits limits, BrokerTime now) {
        this(new StateContext(store, limits, false), now);
    }

    /** Loads the state of a cluster's replica, from what {@link #suspend} left or from a single node's. */
    public static StateMachine replica(Store store, StateLimits limits, BrokerTime now) {
        return new StateMachine(new StateContext(store, limits, true), now);
    }

    private StateMachine(StateContext step, BrokerTime now) {
        this.step = step;
        step.setTime(now);
        step.emit(new Effect.StateLoaded(step.index));
        clock = new StoredClock(step.transaction, now);
        retained = new Retained(step);
        groups = new Groups(step);
        publishing = new Publishing(step, retained);
        subscribing = new Subscribing(step, groups, retained);
        sessions = new Sessions(step, subscribing, groups, publishing, deferred);
        dispatcher = new Dispatcher(step, sessions, subscribing, publishing, groups, retained);
        crowding = new StorePressure(step);
        sessions.restore();
    }

    /** Applies commands and whatever has fallen due, and writes the changes to the store without syncing. */
    public Outcome apply(List<Command> commands, BrokerTime now, Room room) {
        step.begin(now, room);
        retained.sweep();
        sessions.runTimers();
        boolean ticked = commands.stream().anyMatch(Command.Tick.class::isInstance);
        // A tick comes once a node's event loops have dealt with the effects so far, which paces this work.
        if (ticked) {
            publishing.fanOuts.advance();
            deferred.resume(dispatcher);
        }
        for (Command command : commands) {
            deferred.submit(command, dispatcher);
        }
        long deadline = Math.min(groups.drain(), Math.min(subscribing.feed(), crowding.check()));
        forecasts.check(step, room);
        publishing.save();
        deadline = Math.min(deadline, step.saveQueues());
        deadline = Math.min(deadline, Math.min(sessions.nextDeadline(), retained.nextDeadline()));
        announce(deferred.isEmpty() && publishing.fanOuts.isEmpty() ? deadline : 0, ticked);
        if (clock.save(now)) {
            step.requireSync();
        }
        return step.commit();
    }

    private void announce(long deadline, boolean ticked) {
        long amplifiedBytes = step.budget.amplifiedBytes();
        if (ticked || deferred.bytes() != announcedDeferredBytes || amplifiedBytes >= NOTABLE_BYTES) {
            announcedDeferredBytes = deferred.bytes();
            step.emit(new Effect.CommitLoad(announcedDeferredBytes, amplifiedBytes));
        }
        if (ticked || deadline < announcedDeadline) {
            announcedDeadline = deadline;
            step.emit(new Effect.WakeAt(deadline));
        }
    }

    /**
     * Writes down what only memory holds, and ends this machine. Every replica does so at the same place in the log and then loads
     * a new one, so a replica that starts from a copy of the store is in exactly the state of the others. The new one must be
     * given the {@link #deferredCommands()}.
     */
    public Outcome suspend() {
        sessions.suspend();
        publishing.save();
        step.saveQueues();
        return step.commit();
    }

    /** Returns the commands that wait for a later commit. */
    public List<Command> deferredCommands() {
        return deferred.all();
    }

    /** Takes over what is only looked at. No batch may have been applied yet. */
    public void inherit(StateMachine earlier) {
        sessions.inherit(earlier.sessions);
        retained.tally = earlier.retained.tally;
        forecasts = earlier.forecasts;
        step.storedQueues.inheritGrowth(earlier.step.storedQueues);
        step.observer = earlier.step.observer;
        step.census.peak = earlier.step.census.peak;
        step.census.expired = earlier.step.census.expired;
    }

    /** Tells whether a command waits for a connection to leave. */
    public boolean isWaiting() {
        return sessions.isAnyAwaited();
    }

    public void setLimits(StateLimits limits) {
        boolean expiryChanged = limits.maxExpirySeconds() != step.limits.maxExpirySeconds();
        step.limits = limits;
        if (expiryChanged) {
            sessions.updateDeadlines();
        }
    }

    /** Returns a view that names the node of a session's connection as told. */
    public StateView view(LongFunction<String> nodes) {
        return new StateView(step, sessions, retained, nodes);
    }
}
