package dev.nightjar.internal.state;

import static java.util.Objects.requireNonNull;

import dev.nightjar.admin.Departure;
import dev.nightjar.admin.Fate;
import dev.nightjar.api.Discard;
import dev.nightjar.api.ReasonCode;
import dev.nightjar.internal.origin.Origin;
import dev.nightjar.internal.origin.OwnIds;
import dev.nightjar.internal.queue.Progress;
import dev.nightjar.internal.queue.Queue;
import dev.nightjar.internal.store.CommitBudget;
import dev.nightjar.mqtt.codec.Bytes;
import dev.nightjar.mqtt.codec.Connect;
import dev.nightjar.mqtt.topic.Lag;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The registry of client ids, and each session's life: claim, takeover, disconnection, will and expiry. */
final class Sessions {
    static final long VISITS_PER_MILLI = 1000;
    private static final Departure BROKER_STOPPED =
            new Departure(ReasonCode.SERVER_UNAVAILABLE, true, "the broker stopped unexpectedly");
    private static final Departure NODE_LOST =
            new Departure(ReasonCode.SERVER_UNAVAILABLE, true, "its node fell silent");
    /** These two limits are finer than the commit's budget needs, and decide the order in which a log of format 1 is replayed. */
    private static final int TIMERS_PER_BATCH = 1024;

    private static final int WILL_BYTES_PER_BATCH = 4 << 20;

    private static final int SMALL_WILL_BYTES = 4096;

    private final StateContext step;
    private final Subscribing subscribing;
    private final Groups groups;
    private final Publishing publishing;
    private final DeferredCommands deferred;
    private final Map<String, SessionState> byId = new HashMap<>();
    private final TreeMap<String, SessionState> inOrder = new TreeMap<>();
    private final SessionDeadlines deadlines = new SessionDeadlines();

    /** The sessions whose owners have been told to leave. */
    private final Set<SessionState> awaited = new LinkedHashSet<>();

    /** Sessions that lost their connection in a crowd, and are still stored as connected. */
    private final Set<SessionState> lost = new LinkedHashSet<>();

    Departed departed = new Departed();

    private long willBytes;
    private long lastVisitNumber;

    Sessions(
            StateContext step,
            Subscribing subscribing,
            Groups groups,
            Publishing publishing,
            DeferredCommands deferred) {
        this.step = step;
        this.deferred = deferred;
        this.subscribing = subscribing;
        this.groups = groups;
        this.publishing = publishing;
    }

    /** Loads the sessions. Unless a snapshot kept their connections, those that had one lose it now, so their wills are owed. */
    void restore() {
        for (SessionState session : SessionRecords.loadAll(step, subscribing::restore)) {
            register(session);
            lastVisitNumber = Math.max(lastVisitNumber, session.visitNumber);
            if (session.isConnected()) {
                step.census.connected(session, 1);
                if (SessionRecords.takePresence(session)) {
                    subscribing.hasRoom(session);
                } else {
                    session.setOwner(Origin.NOBODY);
                    lost.add(session);
                }
            }
        }
        groups.endEmptyOnes();
        step.storedQueues.abandonUnclaimed();
        lost.forEach(session -> noteDeparture(session, session.mayHaveSent(), BROKER_STOPPED));
        updateDeadlines();
        step.census.peak = step.census.connected;
    }

    void updateDeadlines() {
        inOrder.values().stream().filter(session -> !lost.contains(session)).forEach(deadlines::update);
    }

    /** Prepares for a snapshot, in which no command can wait. */
    void suspend() {
        while (!awaited.isEmpty()) {
            drop(awaited.iterator().next());
        }
        inOrder.values().stream().filter(SessionState::isConnected).forEach(SessionRecords::savePresence);
    }

    void inherit(Sessions earlier) {
        departed = earlier.departed;
        for (SessionState before : earlier.byId.values()) {
            SessionState session = before.lag() == Lag.NONE ? null : byId.get(before.id);
            if (session != null) {
                session.setLag(before.lag());
            }
        }
    }

    boolean isAnyAwaited() {
        return !awaited.isEmpty();
    }

    void lose(Command.DropConnections command) {
        if (!command.onlyAwaited()) {
            Predicate<Command> isLostClaim = waiting -> waiting instanceof Command.OpenSession claim
                    && Origin.nodeEpochOf(claim.origin().connection()) == command.nodeEpoch();
            awaited.forEach(session -> session.waiting.removeIf(isLostClaim));
            deferred.removeIf(isLostClaim);
        }
        step.budget.chargeTo(CommitBudget.Work.TIMERS);
        (command.onlyAwaited() ? awaited : inOrder.values())
                .stream()
                        .filter(session -> Origin.nodeEpochOf(session.owner) == command.nodeEpoch())
                        .toList()
                        .forEach(this::drop);
    }

    private void drop(SessionState session) {
        step.emit(new Effect.SessionLost(session.owner));
        List<Command.AwaitingClose> waiting = vacate(session, session.mayHaveSent(), NODE_LOST);
        if (step.budget.hasRoom()) {
            finishDisconnecting(session);
        } else {
            lost.add(session);
        }
        resume(waiting);
    }

    /** Takes a session from its owner, and returns the commands that waited for that. */
    private List<Command.AwaitingClose> vacate(SessionState session, long sentUpTo, Departure departure) {
        List<Command.AwaitingClose> waiting = session.waiting;
        session.waiting = List.of();
        awaited.remove(session);
        session.setOwner(Origin.NOBODY);
        noteDeparture(session, sentUpTo, departure);
        return waiting;
    }

    private SessionState register(SessionState session) {
        byId.put(session.id, session);
        inOrder.put(session.id, session);
        step.census.sessions(session, 1);
        return session;
    }

    /** Returns the sessions in the order of their ids, from one on. */
    Collection<SessionState> from(String clientId) {
        return inOrder.tailMap(clientId).values();
    }

    @Nullable
    SessionState withId(String clientId) {
        return byId.get(clientId);
    }

    /** Returns the session, if this connection still owns it. */
    @Nullable
    SessionState ownedBy(Origin origin) {
        SessionState session = byId.get(origin.clientId());
        return session != null && session.owner == origin.connection() ? session : null;
    }

    List<SessionState> standing() {
        return inOrder.subMap("$", "%").values().stream()
                .filter(session -> OwnIds.isStanding(session.id))
                .toList();
    }

    /** Returns a session that never expires, making it if need be. */
    SessionState everlasting(String clientId) {
        SessionState session = Objects.requireNonNullElseGet(
                afterLostConnection(clientId), () -> register(new SessionState(step, clientId, null, true)));
        session.expirySeconds = Connect.FOREVER;
        save(session);
        return session;
    }

    /** Returns a session for changing it, after finishing its disconnection if that is still to do. This may end it. */
    private @Nullable SessionState afterLostConnection(String clientId) {
        SessionState session = byId.get(clientId);
        if (session == null || !lost.remove(session)) {
            return session;
        }
        finishDisconnecting(session);
        return byId.get(clientId);
    }

    /** Returns false if the claim must be made again, once the client's earlier will or messages have gone out. */
    boolean claim(Command.OpenSession claim) {
        long connection = claim.origin().connection();
        SessionState session = afterLostConnection(claim.origin().clientId());
        if (session != null && session.deadlineMillis <= step.nowMillis) {
            runTimer(session);
            session = byId.get(session.id);
        }
        if (session != null && session.identity != null && !session.identity.equals(claim.identity())) {
            step.emit(new Effect.SessionRefused(
                    connection, ReasonCode.NOT_AUTHORIZED, "the client id belongs to another user's session"));
        } else if (session != null && session.isConnected()) {
            awaitLeaving(session, claim, ReasonCode.SESSION_TAKEN_OVER, "another connection uses this client id");
        } else if (needsMoreRoom(claim, session)) {
            step.emit(new Effect.SessionRefused(
                    connection, ReasonCode.QUOTA_EXCEEDED, "there is no room to store another session or will"));
        } else {
            if (session != null && claim.cleanStart()) {
                end(session);
                session = null;
            }
            if (publishing.fanOuts.hasAnyOf(claim.origin().clientId())) {
                return false;
            }
            grant(claim, session);
        }
        return true;
    }

    private void awaitLeaving(
            SessionState session, Command.AwaitingClose command, ReasonCode reason, String explanation) {
        if (session.waiting.isEmpty()) {
            session.waiting = new ArrayList<>();
            awaited.add(session);
            step.emit(new Effect.Disconnect(session.owner, reason, explanation));
        }
        session.waiting.add(command);
    }

    /** Does what the administrator asks, and answers with the given count if the session is gone. */
    void intervene(Command.AdministerSession order, long countIfGone) {
        SessionState session = afterLostConnection(order.clientId());
        if (session != null && session.isConnected()) {
            awaitLeaving(session, order, ReasonCode.ADMINISTRATIVE_ACTION, "the administrator disconnected it");
            return;
        }
        long count = session == null ? countIfGone : 0;
        if (session != null && order.action() == Command.SessionAction.END && !session.own) {
            count = session.queued();
            end(session);
        } else if (session != null && order.action() == Command.SessionAction.PURGE && session.queue != null) {
            session.traceLoss(session.queue, Fate.PURGED, "the administrator emptied its queue");
            count = session.queue.purge();
            step.discard(session.id, Discard.PURGED, count);
            step.requireSync();
        }
        step.emit(new Effect.AdminResult(order.ticket(), count));
    }

    private void resume(List<Command.AwaitingClose> commands) {
        var unfinished = new ArrayDeque<Command>();
        for (Command.AwaitingClose command : commands) {
            if (command instanceof Command.AdministerSession order) {
                intervene(order, 0);
            } else if (command instanceof Command.OpenSession claim && !claim(claim)) {
                unfinished.push(claim);
            }
        }
        unfinished.forEach(deferred::addFirst);
    }

    private boolean needsMoreRoom(Command.OpenSession claim, @Nullable SessionState existing) {
        boolean full = step.isStoreFull();
        return (existing == null && claim.expirySeconds() > 0 && (full || byId.size() >= step.limits.sessions()))
                || (full && claim.will() != null && claim.will().record().length > SMALL_WILL_BYTES);
    }

    private void grant(Command.OpenSession claim, @Nullable SessionState existing) {
        SessionState session = existing != null
                ? existing
                : register(
                        new SessionState(step, claim.origin().clientId(), claim.identity(), claim.expirySeconds() > 0));
        step.census.connected(session, 1);
        lastVisitNumber = Math.max(lastVisitNumber + 1, VISITS_PER_MILLI * step.wallMillis);
        session.visitNumber = lastVisitNumber;
        session.visit = claim.visit();
        session.identity = claim.identity();
        session.principal = session.durable ? claim.principal() : null;
        session.awaitsScreening = false;
        session.setOwner(claim.origin().connection());
        session.expirySeconds = claim.expirySeconds();
        session.receiveMaximum = claim.receiveMaximum();
        session.canBeRefused = claim.canBeRefused();
        session.refusing = false;
        session.settledCount = 0;
        session.progressAtMillis = step.nowMillis;
        SessionRecords.deleteWill(session); // Resuming in time cancels it [MQTT-3.1.3-9].
        if (claim.will() != null) {
            SessionRecords.saveWill(session, claim.will());
        }
        save(session);
        ClientEvents.connected(session);
        step.emit(new Effect.SessionOpened(session.owner, session.durable, existing == null ? null : resumed(session)));
        subscribing.hasRoom(session);
    }

    private static Effect.Resumed resumed(SessionState session) {
        Queue queue = session.queue;
        // Everything reaches a feed through its queue.
        return new Effect.Resumed(
                session.feed ? List.of() : session.allSubscriptions(),
                session.unreleasedIds == null ? Bytes.NONE : session.unreleasedIds.toBytes(),
                queue == null ? new Progress() : queue.progress().copy(),
                queue == null ? 0 : queue.tail());
    }

    void leave(Command.CloseSession leave) {
        long connection = leave.origin().connection();
        SessionState session = byId.get(leave.origin().clientId());
        if (session != null && session.owner == connection) {
            if (!leave.keepWill()) {
                SessionRecords.deleteWill(session); // [MQTT-3.14.4-3]
            }
            if (leave.expirySeconds() >= 0) {
                session.expirySeconds = leave.expirySeconds();
            }
            List<Command.AwaitingClose> waiting = vacate(session, leave.sentUpTo(), leave.departure());
            finishDisconnecting(session);
            step.emit(new Effect.Done(connection));
            resume(waiting);
            return;
        }
        if (session != null
                && !session.waiting.isEmpty()
                && session.waiting.removeIf(command -> command instanceof Command.OpenSession claim
                        && claim.origin().connection() == connection)) {
            step.emit(new Effect.SessionRefused(connection, ReasonCode.UNSPECIFIED_ERROR, "the connection ended"));
        }
        step.emit(new Effect.Done(connection));
    }

    /** The part of a disconnection that changes only memory. */
    private void noteDeparture(SessionState session, long sentUpTo, Departure departure) {
        session.leftAtMillis = step.nowMillis;
        session.leftAtWallMillis = step.wallMillis;
        session.departure = departure;
        step.census.connected(session, -1);
        if (session.queue != null) {
            session.queue.progress().sentUpTo(sentUpTo);
        }
    }

    private void finishDisconnecting(SessionState session) {
        ClientEvents.disconnected(session, requireNonNull(session.departure));
        groups.takeBackUnsent(session);
        if (session.openBytes() >= OfflineAclSweep.STEP_BYTES) {
            OfflineAclSweep.request(session);
        }
        if (session.queue != null) {
            session.queue
                    .advanceSendLimit(); // Handing back may have moved the head. This also stores how far it was sent.
        }
        if (willBytes < WILL_BYTES_PER_BATCH) {
            runTimer(session);
        } else {
            save(session); // Its timer is due, and runs in one of the next batches.
        }
    }

    long nextDeadline() {
        return lost.isEmpty() ? deadlines.next() : 0;
    }

    /** Begins a batch. */
    void runTimers() {
        willBytes = 0;
        step.budget.chargeTo(CommitBudget.Work.TIMERS);
        while (!lost.isEmpty() && step.budget.hasRoom()) {
            afterLostConnection(lost.iterator().next().id);
        }
        for (int i = 0;
                i < TIMERS_PER_BATCH
                        && willBytes < WILL_BYTES_PER_BATCH
                        && step.budget.hasRoom()
                        && deadlines.next() <= step.nowMillis;
                i++) {
            runTimer(deadlines.first());
        }
    }

    /** Does what is due for an offline session. */
    private void runTimer(SessionState session) {
        if (SessionDeadlines.expiresAt(session) <= step.nowMillis) {
            step.census.expired += session.expirySeconds > 0 ? 1 : 0;
            end(session);
            return;
        }
        if (SessionDeadlines.willAt(session) <= step.nowMillis) {
            publishWill(session);
        }
        save(session);
    }

    void end(SessionState session) {
        byId.remove(session.id);
        inOrder.remove(session.id);
        lost.remove(session);
        session.ended = true;
        step.census.sessions(session, -1);
        if (!session.own) {
            departed.add(StateView.describe(session, "", session.departure));
        }
        deadlines.remove(session);
        subscribing.removeAll(session);
        groups.takeBackUnacknowledged(session);
        session.abandonQueue();
        publishWill(session); // At the latest when the session ends [MQTT-3.1.2-8].
        if (session.recorded) {
            step.requireSync();
        }
        SessionRecords.delete(session);
    }

    private void publishWill(SessionState session) {
        if (session.willDelaySeconds != SessionState.NO_WILL) {
            byte[] record = SessionRecords.loadWill(session).recordAt(step.nowMillis);
            willBytes += record.length;
            SessionRecords.deleteWill(session);
            publishing.publishWill(session, record);
        }
    }

    private void save(SessionState session) {
        deadlines.update(session);
        SessionRecords.save(session);
        if (session.recorded) {
            step.requireSync();
        }
    }
}
