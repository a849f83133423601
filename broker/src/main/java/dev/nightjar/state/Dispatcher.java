package dev.nightjar.state;

import static java.util.Objects.requireNonNull;

import dev.nightjar.queue.Page;
import dev.nightjar.queue.Queue;
import dev.nightjar.queue.SequenceSet;
import dev.nightjar.store.CommitBudget.Work;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Passes each command to the part of the state that it concerns, if the commit's budget allows. */
final class Dispatcher implements DeferredCommands.Attempt {
    private static final int PAGE_BYTES = 256 << 10;

    private final Step step;
    private final Sessions sessions;
    private final Subscribing subscribing;
    private final Publishing publishing;
    private final Groups groups;
    private final Retained retained;
    private final Screening screening;
    private final DeadLetterStore deadLetters;
    private final BridgeQueues bridgeQueues;

    Dispatcher(
            Step step,
            Sessions sessions,
            Subscribing subscribing,
            Publishing publishing,
            Groups groups,
            Retained retained) {
        this.step = step;
        this.sessions = sessions;
        this.subscribing = subscribing;
        this.publishing = publishing;
        this.groups = groups;
        this.retained = retained;
        screening = new Screening(step);
        bridgeQueues = new BridgeQueues(retained);
        deadLetters = new DeadLetterStore(step, retained);
    }

    @Override
    public @Nullable Command apply(Command command) {
        step.budget.chargeTo(workOf(command));
        if (!step.budget.hasRoom() && mayWait(command)) {
            return command;
        }
        if (command instanceof Command.OfConnection ofConnection) {
            return apply(ofConnection);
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
        } else if (command instanceof Command.StoreDeadLetter letter) {
            deadLetters.store(letter);
        } else if (command instanceof Command.ResendDeadLetter resend) {
            deadLetters.resend(resend, sessions.withId(resend.sessionId()));
        }
        return null;
    }

    private Work workOf(Command command) {
        if (command instanceof Command.Read || command instanceof Command.Screen) {
            return command instanceof Command.Read ? Work.READS : Work.SCREENING;
        }
        if (command instanceof Command.Claim || command instanceof Command.Leave) {
            SessionState session =
                    sessions.withId(((Command.OfConnection) command).origin().clientId());
            return session != null && (session.holdsDealtMessages() || session.willDelaySeconds != SessionState.NO_WILL)
                    ? Work.DISCONNECTS
                    : Work.COMMANDS;
        }
        return Work.COMMANDS;
    }

    /** Acknowledgements free what others wait for, and a publish looks at the budget run by run. */
    private static boolean mayWait(Command command) {
        return command instanceof Command.Screen
                || command instanceof Command.ResendDeadLetter
                || (command instanceof Command.OfConnection
                        && !(command instanceof Command.Settle
                                || command instanceof Command.Decline
                                || command instanceof Command.SetLag
                                || command instanceof Command.Publish
                                || command instanceof Command.PublishRest));
    }

    private @Nullable Command apply(Command.OfConnection command) {
        if (command instanceof Command.Claim claim) {
            return sessions.claim(claim) ? null : claim;
        }
        if (command instanceof Command.Leave leave) {
            sessions.leave(leave);
            return null;
        }
        SessionState session = sessions.ownedBy(command.origin());
        if (session == null) {
            if (command instanceof Command.Read read) {
                // Its loop waits for the answer before it lets another session read.
                step.emit(new Effect.Loaded(read.origin().connection(), new Page(read.from(), List.of(), read.from())));
            }
        } else if (command instanceof Command.Publish publish) {
            return publishing.publish(session, Command.PublishRest.allOf(publish));
        } else if (command instanceof Command.PublishRest rest) {
            return publishing.publish(session, rest);
        } else {
            apply(session, command);
        }
        return null;
    }

    private void apply(SessionState session, Command.OfConnection command) {
        var done = new Effect.Done(session.owner);
        if (command instanceof Command.Release release) {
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
        } else if (command instanceof Command.SetLag change) {
            session.setLag(change.lag());
            step.emit(new Effect.LagChanged());
        } else if (command instanceof Command.SetAside aside) {
            deadLetters.setAside(session, aside);
            var position = new SequenceSet();
            position.add(aside.position(), aside.position() + 1);
            settle(session, position);
        } else if (command instanceof Command.QueueRetained value) {
            bridgeQueues.addRetainedValue(session, value.topic());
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
