package dev.nightjar.internal.state;

import static java.util.Objects.requireNonNull;

import dev.nightjar.api.Discard;
import dev.nightjar.internal.origin.Origin;
import dev.nightjar.internal.queue.MessageRange;
import dev.nightjar.internal.queue.Page;
import dev.nightjar.internal.queue.Queue;
import dev.nightjar.internal.store.CommitBudget;
import dev.nightjar.internal.store.CommitBudget.Work;
import dev.nightjar.internal.store.Store;
import dev.nightjar.internal.store.StoreUsage;
import dev.nightjar.internal.store.Transaction;
import dev.nightjar.internal.time.BrokerTime;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.topic.SubscriptionIndex;
import java.util.List;
import java.util.Optional;
import java.util.function.LongFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Applies batches of commands to the store, passing each command to the part of the state that it concerns. After any
 * exception it must be replaced by one loaded afresh.
 */
public final class StateMachine {
    /** Less output than this is not worth an {@link Effect.CommitLoad}. */
    private static final long NOTABLE_BYTES = 256 << 10;

    private static final int SESSION_HEAP_BYTES = 600;

    private final CommitBudget budget = new CommitBudget();
    private final DeferredCommands deferred = new DeferredCommands(this::tryApply);
    private final StateTrace trace = new StateTrace();
    private final Commit commit;
    private final Transaction transaction;
    private final StoredClock clock;
    private final QueueStores queues;
    private final StateIndex index;
    private final Retained retained;
    private final OfflineAclSweep aclSweep;
    private final SessionQueues sessionQueues;
    private final Groups groups;
    private final StoredFanOuts fanOuts;
    private final Publishing publishing;
    private final FanOutResumer fanOutResumer;
    private final RetainedReplays replays;
    private final Subscribing subscribing;
    private final Sessions sessions;
    private final OfflineSessions offline;
    private final SessionOwnership ownership;
    private final DeadLetterStore deadLetters;
    private final Forecasts forecasts;
    private final StorePressure pressure;
    private final Registry registry;
    private final ConfiguredSessions configured;
    private final RegistryChanges registryChanges;
    private final ConnectionRecorder connectionRecorder;
    private long announcedDeadline = MessageView.NEVER;
    private long announcedDeferredBytes = -1;

    /** Loads a single node's state. The consequences of the restart, such as wills, follow in the first commits. */
    public StateMachine(Store store, StateLimits limits, BrokerTime now) {
        this(store, limits, now, false);
    }

    /** Loads a cluster's replica, from a snapshot or from a single node's data. */
    public static StateMachine replica(Store store, StateLimits limits, BrokerTime now) {
        return new StateMachine(store, limits, now, true);
    }

    private StateMachine(Store store, StateLimits limits, BrokerTime now, boolean replica) {
        var subscriptions = new SubscriptionIndex<QueueOwner>();
        commit = new Commit(budget, replica, limits, now);
        commit.emit(new Effect.StateLoaded(subscriptions));
        transaction = new Transaction(store, budget);
        queues = new QueueStores(transaction, limits.transientBytes());
        clock = new StoredClock(transaction, now);
        index = new StateIndex(subscriptions, replica);
        retained = new Retained(commit, transaction);
        var records = new SessionRecords(commit, transaction, queues.stored(), index);
        registry = new Registry(commit, transaction);
        aclSweep = new OfflineAclSweep(commit, trace, registry);
        sessionQueues = new SessionQueues(commit, queues, records, aclSweep, trace);
        groups = new Groups(commit, transaction, queues, index, sessionQueues, trace);
        fanOuts = new StoredFanOuts(transaction);
        var matcher = new RangeMatcher(commit, subscriptions);
        publishing = new Publishing(commit, queues, matcher, sessionQueues, records, retained, fanOuts, trace);
        fanOutResumer = new FanOutResumer(commit, fanOuts, matcher, publishing);
        replays = new RetainedReplays(commit, queues, sessionQueues, records, retained);
        subscribing = new Subscribing(commit, index, records, groups, replays);
        var events = new ClientEvents(commit, queues, index, sessionQueues, publishing);
        sessions = new Sessions(commit, index);
        offline =
                new OfflineSessions(commit, sessions, records, sessionQueues, subscribing, groups, publishing, events);
        ownership = new SessionOwnership(
                commit,
                queues,
                sessions,
                offline,
                records,
                sessionQueues,
                subscribing,
                events,
                fanOuts,
                deferred,
                registry);
        deadLetters = new DeadLetterStore(commit, queues, sessionQueues, retained);
        forecasts = new Forecasts(commit, queues.stored());
        pressure = new StorePressure(commit, queues, forecasts);

        configured = new ConfiguredSessions(commit, registry, sessions, offline, ownership, subscribing, forecasts);
        registryChanges = new RegistryChanges(commit, registry, queues, sessions, ownership, configured);
        connectionRecorder = new ConnectionRecorder(commit, index, sessions, records);
        ownership.load();
        groups.endEmptyOnes();
        queues.stored().abandonUnattached();
    }

    /** Applies commands and whatever has fallen due, and writes the changes to the store without syncing. */
    public Outcome apply(List<Command> commands, BrokerTime now, StoreUsage usage) {
        commit.begin(now);
        trace.beginCommit();
        queues.begin(now.millis(), usage, this::onExpired);
        retained.removeExpired();
        offline.runTimers();
        // A tick comes only after a node's event loops have handled the effects so far, which paces deferred work.
        boolean ticked = commands.stream().anyMatch(Command.Tick.class::isInstance);
        if (ticked) {
            fanOutResumer.resume();
            deferred.resume();
        }
        for (Command command : commands) {
            deferred.applyOrDefer(command);
        }
        long deadline = Math.min(groups.drain(), Math.min(replays.advanceAll(), pressure.check()));
        deadline = Math.min(deadline, connectionRecorder.advance());
        forecasts.check(usage);
        publishing.save();
        deadline = Math.min(deadline, queues.save());
        deadline = Math.min(deadline, Math.min(offline.nextDeadline(), retained.nextDeadline()));
        announce(deferred.isEmpty() && fanOuts.isEmpty() ? deadline : 0, ticked);
        if (clock.save(now)) {
            commit.requireSync();
        }
        return commit.finish(transaction.commit());
    }

    /** Applies as much of a command as the commit's budget allows, and returns the rest or null. */
    private @Nullable Command tryApply(Command command) {
        commit.chargeTo(workOf(command));
        if (!commit.hasBudget() && waitsForBudget(command)) {
            return command;
        }
        switch (command) {
            case Command.OpenSession open -> {
                return ownership.open(open) ? null : open;
            }
            case Command.CloseSession close -> ownership.close(close);
            case Command.OfConnection ofConnection -> {
                SessionState session = sessions.ownedBy(ofConnection.origin());
                if (session != null) {
                    return applyToSession(session, ofConnection);
                }
                if (command instanceof Command.ReadQueue read) {
                    commit.emit(readWithoutSession(read));
                }
            }
            case Command.SweepQueue sweep ->
                Optional.ofNullable(sessions.withId(sweep.clientId()))
                        .ifPresent(session -> aclSweep.sweep(session, sweep));
            case Command.AdministerSession administer -> ownership.administer(administer, -1);
            case Command.DeleteRetained delete ->
                commit.emit(new Effect.AdminResult(delete.ticket(), retained.removeAll(delete.topics())));
            case Command.ConfigureSessions configure -> configured.configure(configure.subscriptions());
            case Command.ChangeRegistry change -> {
                return registryChanges.apply(change) ? null : change;
            }
            case Command.ConfirmRegistry confirm -> {
                commit.emit(new Effect.RegistryConfirmed(Origin.nodeEpochOf(confirm.ticket()), confirm.revision()));
                commit.emit(new Effect.AdminResult(confirm.ticket(), 0));
            }
            case Command.DropConnections drop -> ownership.dropConnections(drop);
            case Command.StoreDeadLetter store -> deadLetters.store(store);
            case Command.ResendDeadLetter resend -> deadLetters.resend(resend, sessions.withId(resend.sessionId()));
            case Command.Tick _ -> {}
        }
        return null;
    }

    private @Nullable Command applyToSession(SessionState session, Command.OfConnection command) {
        switch (command) {
            case Command.Publish publish -> {
                return publishing.publish(session, Command.PublishRest.allOf(publish));
            }
            case Command.PublishRest rest -> {
                return publishing.publish(session, rest);
            }
            case Command.Acknowledge acknowledge -> {
                sessionQueues.acknowledge(session, acknowledge.numbers());
                subscribing.resume(session);
            }
            case Command.ReleasePacketIds release -> {
                publishing.release(session, release.packetIds());
                commit.emit(new Effect.Done(session.connection));
            }
            case Command.PubrecReceived received -> {
                requireNonNull(session.queue).markPubrecReceived(received.numbers());
                commit.requireSync();
                commit.emit(new Effect.Done(session.connection));
            }
            case Command.ReadQueue read ->
                commit.emit(new Effect.PageRead(session.connection, sessionQueues.read(session, read.from())));
            case Command.AddSubscriptions add -> {
                commit.emit(new Effect.Done(session.connection)); // SUBACK precedes the retained messages.
                subscribing.add(session, add.subscriptions(), add.toReplay());
            }
            case Command.RemoveSubscriptions remove -> {
                remove.filters().forEach(filter -> subscribing.remove(session, filter));
                commit.emit(new Effect.Done(session.connection));
            }
            case Command.Reassign reassign -> groups.reassign(session, reassign.position(), reassign.cause());
            case Command.SetLag change -> {
                session.setLag(change.lag());
                commit.emit(new Effect.LagChanged());
            }
            case Command.MoveToDeadLetters move -> {
                deadLetters.moveFromQueue(session, move);
                subscribing.resume(session);
            }
            case Command.QueueRetained value -> replays.queueValue(session, value.topic());
            case Command.OpenSession _, Command.CloseSession _ ->
                throw new IllegalArgumentException("only an open session takes commands");
        }
        return null;
    }

    /** The event loop waits for an answer before it lets another session read. */
    private static Effect readWithoutSession(Command.ReadQueue read) {
        return new Effect.PageRead(read.origin().connection(), new Page(read.from(), List.of(), read.from()));
    }

    private Work workOf(Command command) {
        return switch (command) {
            case Command.ReadQueue _ -> Work.READS;
            case Command.SweepQueue _ -> Work.ACL_SWEEP;
            case Command.ChangeRegistry _ -> Work.REGISTRY;
            case Command.OpenSession open -> workOfEnding(open.origin().clientId());
            case Command.CloseSession close -> workOfEnding(close.origin().clientId());
            default -> Work.COMMANDS;
        };
    }

    private Work workOfEnding(String clientId) {
        SessionState session = sessions.withId(clientId);
        return session != null && (session.hasAssignedMessages() || session.hasWill())
                ? Work.DISCONNECTS
                : Work.COMMANDS;
    }

    /** Acknowledgements never wait, since they free what others wait for. A publish checks the budget range by range. */
    private static boolean waitsForBudget(Command command) {
        return switch (command) {
            case Command.Acknowledge _,
                    Command.Reassign _,
                    Command.SetLag _,
                    Command.Publish _,
                    Command.PublishRest _ -> false;
            case Command.OfConnection _, Command.SweepQueue _, Command.ResendDeadLetter _, Command.ChangeRegistry _ ->
                true;
            default -> false;
        };
    }

    private void onExpired(Queue.Owner owner, long count, Stream<MessageRange> ranges) {
        trace.expired((QueueOwner) owner, ranges);
        if (owner instanceof Group group) {
            group.dropReadAhead();
        }
        commit.discard(owner.name(), Discard.EXPIRED, count);
    }

    private void announce(long deadline, boolean ticked) {
        long amplifiedBytes = budget.amplifiedBytes();
        if (ticked || deferred.bytes() != announcedDeferredBytes || amplifiedBytes >= NOTABLE_BYTES) {
            announcedDeferredBytes = deferred.bytes();
            commit.emit(new Effect.CommitLoad(announcedDeferredBytes, amplifiedBytes));
        }
        if (ticked || deadline < announcedDeadline) {
            announcedDeadline = deadline;
            commit.emit(new Effect.WakeAt(deadline));
        }
    }

    /** Answers a read between two commits. It changes nothing, so one replica can do it alone. */
    public Effect read(Command.ReadQueue read) {
        SessionState session = sessions.ownedBy(read.origin());
        return session == null
                ? readWithoutSession(read)
                : new Effect.PageRead(session.connection, sessionQueues.peek(session, read.from()));
    }

    /** Takes out of a publish what would be refused now, so that it need not be replicated. This changes nothing. */
    public Command withoutRefused(Command.Publish publish, long connection) {
        SessionState session = sessions.withId(publish.origin().clientId());
        return session == null || session.connection != connection
                ? publish
                : publishing.withoutRefused(session, publish);
    }

    /**
     * Erases what memory knows beyond the store and the {@link #pendingCommands()}, as far as it can affect later
     * commits: orders, turns and caches. Every replica does so at the place of a snapshot in the log, and so does one that
     * has loaded the snapshot. All of them then go on alike. Whatever such state is added must be reset here too.
     */
    public Outcome normalize(BrokerTime now) {
        clock.reset(now);
        queues.stored().normalize();
        retained.normalize();
        fanOutResumer.normalize();
        groups.normalize();
        replays.forgetAll();
        ownership.normalize();
        announcedDeferredBytes = -1;
        return finishWithoutCommands();
    }

    public PendingCommands pendingCommands() {
        return new PendingCommands(deferred.all(), ownership.awaitingClose());
    }

    /** Gives a machine that has just been loaded the commands of its snapshot. */
    public void restore(PendingCommands commands) {
        commands.deferred().forEach(deferred::addLast);
        ownership.restoreAwaitingClose(commands.awaitingClose());
    }

    /** Stores every connection, and forces the takeovers in progress. A log before format 5 did not keep either stored. */
    public Outcome storeConnections() {
        ownership.dropClosing();
        ownership.saveConnections();
        return finishWithoutCommands();
    }

    private Outcome finishWithoutCommands() {
        publishing.save();
        queues.save();
        return commit.finish(transaction.commit());
    }

    /** Estimates the heap that the sessions and subscriptions take. */
    public long heapBytes() {
        return (long) SESSION_HEAP_BYTES * sessions.size() + index.heapBytes();
    }

    /** Tells whether a command waits for a connection to close, as in a takeover. */
    public boolean isAwaitingClose() {
        return ownership.isAnyClosing();
    }

    public void setLimits(StateLimits limits) {
        boolean expiryChanged = limits.maxExpirySeconds() != commit.limits().maxExpirySeconds();

        commit.setLimits(limits);
        if (expiryChanged) {
            offline.updateDeadlines();
        }
    }

    /** Returns a view for use before the next batch. The function gives the name of a connection's node. */
    public StateView view(LongFunction<String> nodes) {
        return new StateView(
                transaction, queues, sessions, index, retained, registry, forecasts, trace, commit.nowMillis(), nodes);
    }
}
