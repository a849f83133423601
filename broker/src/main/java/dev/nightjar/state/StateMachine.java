package dev.nightjar.state;

import static java.util.Objects.requireNonNull;

import dev.nightjar.queue.Page;
import dev.nightjar.queue.Queue;
import dev.nightjar.queue.SequenceSet;
import dev.nightjar.store.Room;
import dev.nightjar.store.Store;
import dev.nightjar.wire.Publication;
import java.util.List;
import java.util.Optional;
import java.util.function.LongFunction;

/** Applies batches of commands to the store. After any exception it must be replaced by one loaded afresh. */
public final class StateMachine {
    private static final int PAGE_BYTES = 256 << 10;

    private final Step step;
    private final Retained retained;
    private final Groups groups;
    private final Publishing publishing;
    private final Subscribing subscribing;
    private final Sessions sessions;
    private final Crowding crowding;
    private final Screening screening;
    private long announcedDeadline = Publication.NEVER;

    /** Loads a single node's state. What a restart brings about is committed with the first batch. */
    public StateMachine(Store store, Bounds bounds, long nowMillis) {
        this(new Step(store, bounds, false), nowMillis);
    }

    /** Loads the state of a cluster's replica, from what {@link #suspend} left or from a single node's. */
    public static StateMachine replica(Store store, Bounds bounds, long nowMillis) {
        return new StateMachine(new Step(store, bounds, true), nowMillis);
    }

    private StateMachine(Step step, long nowMillis) {
        this.step = step;
        step.nowMillis = nowMillis;
        step.emit(new Effect.Started(step.index));
        retained = new Retained(step);
        groups = new Groups(step);
        publishing = new Publishing(step, retained);
        subscribing = new Subscribing(step, groups, retained);
        sessions = new Sessions(step, subscribing, groups, publishing);
        crowding = new Crowding(step);
        screening = new Screening(step);
        sessions.restore();
    }

    /** Applies commands and whatever has fallen due, and writes the changes to the store without syncing. */
    public Outcome apply(List<Command> commands, long nowMillis, Room room) {
        step.begin(nowMillis, room);
        retained.sweep();
        sessions.runTimers();
        boolean ticked = false;
        for (Command command : commands) {
            ticked |= command instanceof Command.Tick;
            apply(command);
        }
        groups.drain();
        long deadline = Math.min(subscribing.feed(), crowding.check());
        publishing.save();
        deadline = Math.min(deadline, step.saveQueues());
        deadline = Math.min(deadline, Math.min(sessions.nextDeadline(), retained.nextDeadline()));
        if (ticked || deadline < announcedDeadline) {
            announcedDeadline = deadline;
            step.emit(new Effect.WakeAt(deadline));
        }
        return step.commit();
    }

    /**
     * Writes down what only memory holds, and ends this machine. Every replica does so at the same place in the log and then loads
     * a new one, so a replica that starts from a copy of the store is in exactly the state of the others.
     */
    public Outcome suspend() {
        sessions.suspend();
        publishing.save();
        step.saveQueues();
        return step.commit();
    }

    /** Takes over what is only looked at. */
    public void inherit(StateMachine earlier) {
        sessions.departed = earlier.sessions.departed;
        step.tracer = earlier.step.tracer;
        step.census.peak = earlier.step.census.peak;
        step.census.expired = earlier.step.census.expired;
    }

    /** Tells whether a command waits for a connection to leave. */
    public boolean isWaiting() {
        return sessions.isAnyAwaited();
    }

    public void setBounds(Bounds bounds) {
        step.bounds = bounds;
    }

    /** Returns a view that names the node of a session's connection as told. */
    public StateView view(LongFunction<String> nodes) {
        return new StateView(step, sessions, retained, nodes);
    }

    private void apply(Command command) {
        if (command instanceof Command.OfConnection ofConnection) {
            apply(ofConnection);
        } else if (command instanceof Command.Screen screen) {
            Optional.ofNullable(sessions.withId(screen.clientId()))
                    .ifPresent(session -> screening.screen(session, screen));
        } else if (command instanceof Command.Intervene intervention) {
            sessions.intervene(intervention, -1);
        } else if (command instanceof Command.DeleteRetained delete) {
            step.emit(new Effect.Completed(delete.ticket(), retained.removeAll(delete.topics())));
        } else if (command instanceof Command.KeepStanding standing) {
            StandingSessions.keep(standing, sessions, subscribing);
        } else if (command instanceof Command.Lose lose) {
            sessions.lose(lose);
        } else if (command instanceof Command.Slow slow) {
            step.emit(new Effect.Slowed(slow.connection(), slow.pause()));
        }
    }

    private void apply(Command.OfConnection command) {
        if (command instanceof Command.Claim claim) {
            sessions.claim(claim);
        } else if (command instanceof Command.Leave leave) {
            sessions.leave(leave);
        } else {
            SessionState session = sessions.ownedBy(command.origin());
            if (session != null) {
                apply(session, command);
            } else if (command instanceof Command.Read read) {
                // Its loop waits for the answer before it lets another session read.
                step.emit(new Effect.Loaded(read.origin().connection(), new Page(read.from(), List.of(), read.from())));
            }
        }
    }

    private void apply(SessionState session, Command.OfConnection command) {
        var done = new Effect.Done(session.owner);
        if (command instanceof Command.Publish publish) {
            step.emit(publishing.publish(session, publish.burst(), publish.packetIds()));
        } else if (command instanceof Command.Release release) {
            publishing.release(session, release.packetIds());
            step.emit(done);
        } else if (command instanceof Command.Received received) {
            requireNonNull(session.queue).received(received.numbers());
            step.requireSync();
            step.emit(done);
        } else if (command instanceof Command.AddSubscriptions add) {
            step.emit(done); // The answer precedes the messages that the subscriptions bring.
            subscribing.add(session, add.subscriptions(), add.toReplay());
        } else if (command instanceof Command.RemoveSubscriptions remove) {
            remove.filters().forEach(filter -> subscribing.remove(session, filter));
            step.emit(done);
        } else if (command instanceof Command.Settle settle) {
            settle(session, settle.numbers());
        } else if (command instanceof Command.Decline decline) {
            groups.passOn(session, decline.position(), decline.cause());
        } else if (command instanceof Command.Read read) {
            step.emit(new Effect.Loaded(
                    session.owner, requireNonNull(session.queue).read(read.from(), PAGE_BYTES)));
        }
    }

    private void settle(SessionState session, SequenceSet numbers) {
        Queue queue = requireNonNull(session.queue);
        numbers.forEach(queue::settle);
        session.progressAtMillis = step.nowMillis;
        session.settledCount += numbers.size();
        if (queue.advanceMark() && session.durable) {
            step.requireSync();
            step.emit(new Effect.Marked(session.owner, queue.progress().mark()));
        }
        subscribing.hasRoom(session);
    }
}
