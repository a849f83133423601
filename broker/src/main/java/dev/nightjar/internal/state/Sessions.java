package dev.nightjar.internal.state;

import static java.util.Objects.requireNonNull;

import dev.nightjar.admin.Departure;
import dev.nightjar.admin.Metric;
import dev.nightjar.admin.SessionInfo;
import dev.nightjar.admin.Visit;
import dev.nightjar.internal.origin.Origin;
import dev.nightjar.internal.origin.SessionKind;
import dev.nightjar.util.BoundedMap;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The sessions by client id, their counts, and the last ones to have ended. */
final class Sessions {
    private static final int REMEMBERED_ENDED = 2000;
    private static final int LONGEST_REMEMBERED_NAMES = 1000;

    private final Commit commit;
    private final StateIndex index;
    private final Map<String, SessionState> byId = new HashMap<>();
    private final TreeMap<String, SessionState> inOrder = new TreeMap<>();
    private final TreeSet<SessionState> byIdentity =
            new TreeSet<>(Comparator.<SessionState, String>comparing(session -> requireNonNull(session.identity))
                    .thenComparing(SessionState::name));
    private final Map<String, SessionState> configured = new TreeMap<>();
    /** Lets an operator find out where a client went. It is not stored. */
    private final Map<String, SessionInfo> ended = BoundedMap.fifo(REMEMBERED_ENDED);

    // The first three leave out the broker's own sessions.
    private long clientCount;
    private long connectedCount;
    private long peakConnected;
    private long expiredCount;

    Sessions(Commit commit, StateIndex index) {
        this.commit = commit;
        this.index = index;
    }

    SessionState create(String id, SessionKind kind, @Nullable String identity, boolean durable) {
        var session = new SessionState(id, kind, identity, durable, commit.isReplica());
        session.createdAtMillis = commit.wallMillis();
        add(session);
        return session;
    }

    /** Adds a session, which counts as offline until {@link #connect} is called. */
    void add(SessionState session) {
        byId.put(session.id, session);
        inOrder.put(session.id, session);
        setIdentity(session, session.identity);
        if (session.kind.isConfigured()) {
            configured.put(session.id, session);
        }
        clientCount += session.kind.isInternal() ? 0 : 1;
    }

    /** Gives a session its identity, which never changes once it has one. */
    void setIdentity(SessionState session, @Nullable String identity) {
        session.identity = identity;
        if (identity != null) {
            byIdentity.add(session);
        }
    }

    /** Returns the sessions that belong to an identity, in the order of their ids. They may be ended meanwhile. */
    Stream<SessionState> withIdentity(String identity) {
        var lowest = new SessionState("", SessionKind.CLIENT, identity, false, false);
        return Stream.iterate(
                byIdentity.ceiling(lowest),
                session -> session != null && identity.equals(session.identity),
                byIdentity::higher);
    }

    void remove(SessionState session) {
        byId.remove(session.id);
        inOrder.remove(session.id);
        if (session.identity != null) {
            byIdentity.remove(session);
        }
        configured.remove(session.id);
        session.ended = true;
        clientCount -= session.kind.isInternal() ? 0 : 1;
        Visit visit = session.visit;
        if (!session.kind.isInternal()
                && visit != null
                && session.id.length() + Objects.toString(visit.username()).length() <= LONGEST_REMEMBERED_NAMES) {
            ended.remove(session.id);
            ended.put(session.id, session.describe("", session.departure, commit.limits()));
        }
    }

    void connect(SessionState session, long connection) {
        index.setConnection(session, connection);
        connectedCount += session.kind.isInternal() ? 0 : 1;
        peakConnected = Math.max(peakConnected, connectedCount);
    }

    /** Does the part of a disconnection that changes only memory. */
    void disconnect(SessionState session, long sentUpTo, Departure departure) {
        connectedCount -= session.kind.isInternal() || session.connection == SessionRecords.LOST_CONNECTION ? 0 : 1;
        index.setConnection(session, Origin.NOBODY);
        noteDeparture(session, sentUpTo, departure);
    }

    void noteDeparture(SessionState session, long sentUpTo, Departure departure) {
        session.disconnectedAtMillis = commit.nowMillis();
        session.disconnectedAtWallMillis = commit.wallMillis();
        session.departure = departure;
        if (session.queue != null) {
            session.queue.progress().sentUpTo(sentUpTo);
        }
    }

    void countExpired() {
        expiredCount++;
    }

    int size() {
        return byId.size();
    }

    @Nullable
    SessionState withId(String clientId) {
        return byId.get(clientId);
    }

    /** Returns the session, if this connection still owns it. */
    @Nullable
    SessionState ownedBy(Origin origin) {
        SessionState session = byId.get(origin.clientId());
        return session != null && session.connection == origin.connection() ? session : null;
    }

    /** Returns the sessions in the order of their ids. */
    Collection<SessionState> all() {
        return inOrder.values();
    }

    Collection<SessionState> from(String clientId) {
        return inOrder.tailMap(clientId).values();
    }

    /** Returns the sessions of bridges and feeds, in the order of their ids. */
    List<SessionState> configured() {
        return List.copyOf(configured.values());
    }

    /** Describes a session. One that has not disconnected yet shows how the last session with its id did. */
    SessionInfo describe(SessionState session, String node) {
        SessionInfo previous = session.departure == null ? ended.get(session.id) : null;
        return session.describe(node, previous == null ? session.departure : previous.departure(), commit.limits());
    }

    /** Returns the remembered sessions whose client ids have no session now, newest first. */
    List<SessionInfo> ended() {
        var all = new ArrayList<>(ended.values());
        all.removeIf(session -> byId.containsKey(session.clientId()));
        Collections.reverse(all);
        return all;
    }

    void addMetrics(Map<Metric, Long> metrics) {
        metrics.put(Metric.SESSIONS, clientCount);
        metrics.put(Metric.CLIENTS_CONNECTED, connectedCount);
        metrics.put(Metric.CLIENTS_OFFLINE, clientCount - connectedCount);
        metrics.put(Metric.CLIENTS_PEAK, peakConnected);
        metrics.put(Metric.SESSIONS_EXPIRED, expiredCount);
    }
}
