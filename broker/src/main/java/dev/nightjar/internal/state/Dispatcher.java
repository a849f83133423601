package dev.nightjar.internal.state;

import static java.util.Objects.requireNonNull;

import dev.nightjar.internal.queue.Page;
import dev.nightjar.internal.queue.Queue;
import dev.nightjar.internal.queue.SequenceSet;
import dev.nightjar.internal.store.CommitBudget.Work;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Passes each command to the part of the state that it concerns, if the commit's budget allows. */
final class Dispatcher implements DeferredCommands.Attempt {
    private static final int PAGE_BYTES = 256 << 10;

    private final StateContext step;
    private final Sessions sessions;
    private final Subscribing subscribing;
    private final Publishing publishing;
    private final Groups groups;
    private final Retained retained;
    private final OfflineAclSweep screening;
    private final DeadLetterStore deadLetters;
    private final BridgeQueues bridgeQueues;

    Dispatcher(
            StateContext step,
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
        screening = new OfflineAclSweep(step);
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
        } else if (command instanceof Command.SweepQueue screen) {
            Optional.ofNullable(sessions.withId(screen.clientId()))
                    .ifPresent(session -> screening.screen(session, screen));
        } else if (command instanceof Command.AdministerSession intervention) {
            sessions.intervene(intervention, -1);
        } else if (command instanceof Command.DeleteRetained delete) {
            step.emit(new Effect.AdminResult(delete.ticket(), retained.removeAll(delete.topics())));
        } else if (command instanceof Command.ConfigureSessions standing) {
            ConfiguredSessions.keep(standing, sessions, subscribing);
        } else if (command instanceof Command.DropConnections lose) {
            sessions.lose(lose);
        } else if (command instanceof Command.StoreDeadLetter letter) {
            deadLetters.store(letter);
        } else if (command instanceof Command.ResendDeadLetter resend) {
            deadLetters.resend(resend, sessions.withId(resend.sessionId()));
        }
        return null;
    }

    private Work workOf(Command command) {
        if (command instanceof Command.ReadQueue || command instanceof Command.SweepQueue) {
            return command instanceof Command.ReadQueue ? Work.READS : Work.SCREENING;
        }
        if (command instanceof Command.OpenSession || command instanceof Command.CloseSession) {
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
        return command instanceof Command.SweepQueue
                || command instanceof Command.ResendDeadLetter
                || (command instanceof Command.OfConnection
                        && !(command instanceof Command.Acknowledge
                                || command instanceof Command.Reassign
                                || command instanceof Command.SetLag
                                || command instanceof Command.Publish
                                || command instanceof Command.PublishRest));
    }

    private @Nullable Command apply(Command.OfConnection command) {
        if (command instanceof Command.OpenSession claim) {
            return sessions.claim(claim) ? null : claim;
        }
        if (command instanceof Command.CloseSession leave) {
            sessions.leave(leave);
            return null;
        }
        SessionState session = sessions.ownedBy(command.origin());
        if (session == null) {
            if (command instanceof Command.ReadQueue read) {
                // Its loop waits for the answer before it lets another session read.
                step.emit(
                        new Effect.PageRead(read.origin().connection(), new Page(read.from(), List.of(), read.from())));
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
        if (command instanceof Command.ReleasePacketIds release) {
            publishing.release(session, release.packetIds());
            step.emit(done);
        } else if (command instanceof Command.PubrecReceived received) {
            requireNonNull(session.queue).received(received.numbers());
            step.requireSync();
            step.emit(done);
        } else if (command instanceof Command.AddSubscriptions add) {
            step.emit(done); // The answer precedes the messages that the subscriptions bring.
            subscribing.add(session, add.subscriptions(), add.toReplay());
        } else if (command instanceof Command.RemoveSubscriptions remove) {
            remove.filters().forEach(filter -> subscribing.remove(session, filter));
            step.emit(done);
        } else if (command instanceof Command.Acknowledge settle) {
            settle(session, settle.numbers());
        } else if (command instanceof Command.Reassign decline) {
            groups.passOn(session, decline.position(), decline.cause());
        } else if (command instanceof Command.SetLag change) {
            session.setLag(change.lag());
            step.emit(new Effect.LagChanged());
        } else if (command instanceof Command.MoveToDeadLetters aside) {
            deadLetters.setAside(session, aside);
            var position = new SequenceSet();
            position.add(aside.position(), aside.position() + 1);
            settle(session, position);
        } else if (command instanceof Command.QueueRetained value) {
            bridgeQueues.addRetainedValue(session, value.topic());
        } else if (command instanceof Command.ReadQueue read) {
            step.emit(new Effect.PageRead(
                    session.owner, requireNonNull(session.queue).read(read.from(), PAGE_BYTES)));
        }
    }

    private void settle(SessionState session, SequenceSet numbers) {
        Queue queue = requireNonNull(session.queue);
        numbers.forEach(queue::acknowledge);
        session.progressAtMillis = step.nowMillis;
        session.settledCount += numbers.size();
        if (queue.advanceSendLimit() && session.durable) {
            step.requireSync();
            step.emit(new Effect.SendLimitMoved(session.owner, queue.progress().sendLimit()));
        }
        subscribing.hasRoom(session);
    }
}
