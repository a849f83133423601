package dev.nightjar.internal.state;

import static java.util.Objects.requireNonNull;

import dev.nightjar.admin.Departure;
import dev.nightjar.api.LoginFailure;
import dev.nightjar.api.ReasonCode;
import dev.nightjar.api.Verdict;
import dev.nightjar.internal.origin.Origin;
import dev.nightjar.internal.queue.Progress;
import dev.nightjar.internal.registry.StoredAccess;
import dev.nightjar.internal.store.CommitBudget;
import dev.nightjar.mqtt.codec.Bytes;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Decides which connection owns each session: opening, takeover, closing, and the loss of a connection's node. */
final class SessionOwnership {
    private static final Departure BROKER_STOPPED =
            new Departure(ReasonCode.SERVER_UNAVAILABLE, true, "the broker stopped unexpectedly");
    private static final Departure NODE_LOST =
            new Departure(ReasonCode.SERVER_UNAVAILABLE, true, "its node fell silent");
    private static final Departure TAKEN_BY_CLUSTER =
            new Departure(ReasonCode.SESSION_TAKEN_OVER, true, "the cluster took its session away");
    private static final Departure TAKEN_OVER =
            new Departure(ReasonCode.SESSION_TAKEN_OVER, true, "another connection uses this client id");
    private static final Departure DISCONNECTED =
            new Departure(ReasonCode.ADMINISTRATIVE_ACTION, true, "the administrator disconnected it");
    private static final int SMALL_WILL_BYTES = 4096;

    private final Commit commit;
    private final QueueStores queues;
    private final Sessions sessions;
    private final OfflineSessions offline;
    private final SessionRecords records;
    private final SessionQueues sessionQueues;
    private final Subscribing subscribing;
    private final ClientEvents events;
    private final StoredFanOuts fanOuts;
    private final DeferredCommands deferred;
    private final Registry registry;
    /** The sessions whose connections have been told to close, because another command waits for that. */
    private final Set<SessionState> closing = new LinkedHashSet<>();

    private long lastConnectNumber;

    SessionOwnership(
            Commit commit,
            QueueStores queues,
            Sessions sessions,
            OfflineSessions offline,
            SessionRecords records,
            SessionQueues sessionQueues,
            Subscribing subscribing,
            ClientEvents events,
            StoredFanOuts fanOuts,
            DeferredCommands deferred,
            Registry registry) {
        this.registry = registry;
        this.commit = commit;
        this.queues = queues;
        this.sessions = sessions;
        this.offline = offline;
        this.records = records;
        this.sessionQueues = sessionQueues;
        this.subscribing = subscribing;
        this.events = events;
        this.fanOuts = fanOuts;
        this.deferred = deferred;
    }

    /** Loads the sessions. Those that were connected are disconnected, unless a snapshot kept their connections. */
    void load() {
        for (SessionState session : records.loadAll(subscribing::activate)) {
            sessions.add(session);
            lastConnectNumber = Math.max(lastConnectNumber, session.connectNumber);
            long connection = session.isConnected() ? records.loadConnection(session) : Origin.NOBODY;
            if (connection == SessionRecords.LOST_CONNECTION) {
                sessions.disconnect(session, session.mayHaveSent(), BROKER_STOPPED);
                offline.finishDisconnectingLater(session);
            } else if (connection != Origin.NOBODY) {
                sessions.connect(session, connection);
                subscribing.resume(session);
            }
        }
        offline.updateDeadlines();
    }

    /** Returns false if the command must be tried again, once the client's earlier will or messages have been queued. */
    boolean open(Command.OpenSession command) {
        Origin origin = command.origin();
        SessionState session = offline.findForUpdate(origin.clientId());
        if (session != null && session.deadlineMillis <= commit.nowMillis()) {
            offline.runTimer(session);
            session = sessions.withId(session.id);
        }
        boolean isForeign = session != null && session.identity != null && !session.identity.equals(command.identity());
        Optional<Effect> accessChange = accessChange(command);
        if (accessChange.filter(Effect.SessionRefused.class::isInstance).isPresent()) {
            commit.emit(accessChange.get());
        } else if (isForeign && !claimsOwnName(command)) {
            refuse(
                    origin,
                    new Verdict.Deny(
                            ReasonCode.NOT_AUTHORIZED,
                            "the client id belongs to another user's session",
                            LoginFailure.CLIENT_ID));
        } else if (session == null
                && origin.kind().isConfigured()
                && commit.rules().managesFleets()) {
            refuse(origin, ReasonCode.ADMINISTRATIVE_ACTION, "it has been removed");
        } else if (session != null && session.isConnected()) {
            awaitClose(session, command, TAKEN_OVER);
        } else if (lacksRoom(command, session)) {
            refuse(origin, ReasonCode.QUOTA_EXCEEDED, "there is no room to store another session or will");
        } else {
            if (session != null && (command.cleanStart() || isForeign)) {
                offline.end(session);
                session = null;
            }
            if (fanOuts.hasAnyOf(origin.clientId())) {
                return false;
            }
            accessChange.ifPresent(commit::emit);
            accept(command, session);
        }
        return true;
    }

    /** A user always gets the client id that equals its name, though nothing of another user's session under that id. */
    private boolean claimsOwnName(Command.OpenSession command) {
        return command.clientId().equals(command.identity()) && commit.rules().managesFleets();
    }

    /** Returns the refusal or the new rules of a client that was judged by an earlier revision of the registry. */
    private Optional<Effect> accessChange(Command.OpenSession command) {
        StoredAccess.Stamp judgedBy = command.judgedBy();
        if (judgedBy == null || judgedBy.revision() == registry.revision()) {
            return Optional.empty();
        }
        long connection = command.origin().connection();
        StoredAccess access = registry.accessOf(command.identity(), command.clientId());
        return Optional.of(
                access.stamp().credentials() == judgedBy.credentials()
                        ? new Effect.AccessChanged(connection, access)
                        : new Effect.SessionRefused(
                                connection,
                                new Verdict.Deny(ReasonCode.NOT_AUTHORIZED, Effect.Disconnect.REVOKED.cause())));
    }

    private void refuse(Origin origin, ReasonCode reason, String explanation) {
        refuse(origin, new Verdict.Deny(reason, explanation));
    }

    private void refuse(Origin origin, Verdict.Deny why) {
        commit.emit(new Effect.SessionRefused(origin.connection(), why));
    }

    private boolean lacksRoom(Command.OpenSession command, @Nullable SessionState existing) {
        boolean full = queues.isStoreFull();
        boolean addsDurable = existing == null && command.expirySeconds() > 0;
        return (addsDurable && (full || sessions.size() >= commit.limits().sessions()))
                || (full && command.will() != null && command.will().record().length > SMALL_WILL_BYTES);
    }

    private void accept(Command.OpenSession command, @Nullable SessionState existing) {
        Origin origin = command.origin();
        SessionState session = existing != null
                ? existing
                : sessions.create(origin.clientId(), origin.kind(), command.identity(), command.expirySeconds() > 0);
        sessions.connect(session, origin.connection());
        lastConnectNumber =
                Math.max(lastConnectNumber + 1, SessionState.CONNECT_NUMBERS_PER_MILLI * commit.wallMillis());
        session.connectNumber = lastConnectNumber;
        session.visit = command.visit();
        sessions.setIdentity(session, command.identity());
        session.principal = session.durable ? command.principal() : null;
        session.awaitsSweep = false;
        session.expirySeconds = command.expirySeconds();
        session.receiveMaximum = command.receiveMaximum();
        session.canBeRefused = command.canBeRefused();
        session.refusing = false;
        session.acknowledgedCount = 0;
        session.progressAtMillis = commit.nowMillis();
        records.deleteWill(session); // Resuming in time cancels it [MQTT-3.1.3-9].
        if (command.will() != null) {
            records.saveWill(session, command.will());
        }
        offline.save(session);
        records.updateConnection(session);
        events.connected(session);
        commit.emit(new Effect.SessionOpened(
                session.connection, session.durable, existing == null ? null : resumed(session)));
        subscribing.resume(session);
    }

    private static Effect.Resumed resumed(SessionState session) {
        // A feed gets everything through its queue, so its event loop needs no subscriptions.
        return new Effect.Resumed(
                session.isFeed() ? List.of() : session.allSubscriptions(),
                session.awaitingPubrel == null ? Bytes.NONE : session.awaitingPubrel.toBytes(),
                session.queue == null
                        ? new Progress()
                        : session.queue.progress().copy(),
                session.queueTail());
    }

    void close(Command.CloseSession command) {
        long connection = command.origin().connection();
        SessionState session = sessions.withId(command.origin().clientId());
        if (session != null && session.connection == connection) {
            if (!command.keepWill()) {
                records.deleteWill(session); // [MQTT-3.14.4-3]
            }
            if (command.expirySeconds() >= 0) {
                session.expirySeconds = command.expirySeconds();
            }
            sessions.disconnect(session, command.sentUpTo(), command.departure());
            offline.finishDisconnecting(session);
            commit.emit(new Effect.Done(connection));
            applyAwaitingClose(session);
            return;
        }
        if (session != null
                && !session.awaitingClose.isEmpty()
                && session.awaitingClose.removeIf(waiting -> waiting instanceof Command.OpenSession open
                        && open.origin().connection() == connection)) {
            refuse(command.origin(), ReasonCode.UNSPECIFIED_ERROR, "the connection ended");
        }
        commit.emit(new Effect.Done(connection));
    }

    /** Applies an administrator's command, and answers with the given count if there is no such session. */
    void administer(Command.AdministerSession command, long countIfGone) {
        SessionState session = offline.findForUpdate(command.clientId());
        if (session != null && session.isConnected()) {
            awaitClose(session, command, DISCONNECTED);
            return;
        }
        long count = session == null ? countIfGone : 0;
        if (session != null && command.action() == Command.SessionAction.END && !session.kind.isInternal()) {
            count = session.queued();
            offline.end(session);
        } else if (session != null && command.action() == Command.SessionAction.PURGE) {
            count = sessionQueues.purge(session);
        }
        commit.emit(new Effect.AdminResult(command.ticket(), count));
    }

    private void awaitClose(SessionState session, Command.AwaitingClose command, Departure why) {
        if (session.awaitingClose.isEmpty()) {
            commit.emit(new Effect.Disconnect(session.connection, why));
        }
        enqueue(session, command);
    }

    private void enqueue(SessionState session, Command.AwaitingClose command) {
        if (closing.add(session)) {
            session.awaitingClose = new ArrayList<>();
        }
        session.awaitingClose.add(command);
    }

    private void applyAwaitingClose(SessionState session) {
        List<Command.AwaitingClose> commands = session.awaitingClose;
        session.awaitingClose = List.of();
        closing.remove(session);
        var unfinished = new ArrayDeque<Command>();
        for (Command.AwaitingClose command : commands) {
            if (command instanceof Command.AdministerSession administer) {
                administer(administer, 0);
            } else if (command instanceof Command.OpenSession open && !open(open)) {
                unfinished.push(open);
            }
        }
        unfinished.forEach(deferred::addFirst);
    }

    /** Returns the commands that wait for a connection to close. */
    List<Command> awaitingClose() {
        return closing.stream()
                .<Command>flatMap(session -> session.awaitingClose.stream())
                .toList();
    }

    /** Takes back what {@link #awaitingClose} returned. */
    void restoreAwaitingClose(List<Command> commands) {
        for (Command command : commands) {
            var awaiting = (Command.AwaitingClose) command;
            enqueue(requireNonNull(sessions.withId(awaiting.clientId())), awaiting);
        }
    }

    boolean isAnyClosing() {
        return !closing.isEmpty();
    }

    void dropConnections(Command.DropConnections command) {
        if (!command.onlyAwaited()) {
            Predicate<Command> isFromNode = waiting -> waiting instanceof Command.OpenSession open
                    && Origin.nodeEpochOf(open.origin().connection()) == command.nodeEpoch();
            closing.forEach(session -> session.awaitingClose.removeIf(isFromNode));
            deferred.removeIf(isFromNode);
        }
        commit.chargeTo(CommitBudget.Work.TIMERS);
        Collection<SessionState> candidates = command.onlyAwaited() ? closing : sessions.all();
        candidates.stream()
                .filter(session -> Origin.nodeEpochOf(session.connection) == command.nodeEpoch())
                .toList()
                .forEach(this::drop);
    }

    /** Ends a session without waiting for its connection to close, and without a client's will. */
    void endNow(SessionState session, Departure why) {
        if (!session.kind.isInternal()) { // A bridge's will reports that it is down.
            records.deleteWill(session);
        }
        if (session.isConnected()) {
            commit.emit(new Effect.SessionLost(session.connection, why));
            sessions.disconnect(session, session.mayHaveSent(), why);
            offline.finishDisconnecting(session);
        }
        Optional.ofNullable(offline.findForUpdate(session.id)).ifPresent(offline::end);
        // These wait for a later commit, since the change that ends the session may not be complete yet.
        session.awaitingClose.reversed().forEach(deferred::addFirst);
        session.awaitingClose = List.of();
        closing.remove(session);
    }

    private void drop(SessionState session) {
        commit.emit(new Effect.SessionLost(session.connection, TAKEN_BY_CLUSTER));
        sessions.disconnect(session, session.mayHaveSent(), NODE_LOST);
        if (commit.hasBudget()) {
            offline.finishDisconnecting(session);
        } else {
            offline.finishDisconnectingLater(session);
        }
        applyAwaitingClose(session);
    }

    /** See {@link StateMachine#normalize}. */
    void normalize() {
        offline.normalize(NODE_LOST);
        lastConnectNumber = 0;
        for (SessionState session : sessions.all()) {
            session.normalize();
            subscribing.normalize(session);
            lastConnectNumber = Math.max(lastConnectNumber, session.visit == null ? 0 : session.connectNumber);
        }
        closing.removeIf(session -> session.awaitingClose.isEmpty());
    }

    /** Completes the takeovers that are in progress, without waiting for their connections. */
    void dropClosing() {
        while (!closing.isEmpty()) {
            drop(closing.iterator().next());
        }
    }

    void saveConnections() {
        sessions.all().stream().filter(SessionState::isConnected).forEach(records::saveConnection);
    }
}
