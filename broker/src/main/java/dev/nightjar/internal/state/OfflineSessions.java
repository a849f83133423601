package dev.nightjar.internal.state;

import static java.util.Objects.requireNonNull;

import dev.nightjar.admin.Departure;
import dev.nightjar.internal.store.CommitBudget;
import dev.nightjar.mqtt.codec.Connect;
import dev.nightjar.mqtt.codec.MessageView;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** What happens to a session after its connection has gone: its will, its expiry and its end. */
final class OfflineSessions {
    // These are finer than the commit's budget needs, but they decide the order in which a format 1 log is replayed.
    private static final int TIMERS_PER_COMMIT = 1024;
    private static final int WILL_BYTES_PER_COMMIT = 4 << 20;

    private final Commit commit;
    private final Sessions sessions;
    private final SessionRecords records;
    private final SessionQueues sessionQueues;
    private final Subscribing subscribing;
    private final Groups groups;
    private final Publishing publishing;
    private final ClientEvents events;
    private final TreeSet<SessionState> byDeadline =
            new TreeSet<>(Comparator.<SessionState>comparingLong(session -> session.deadlineMillis)
                    .thenComparing(session -> session.id));
    /** Sessions that are still stored as connected, because too many lost their connections at once for one commit. */
    private final LinkedHashSet<SessionState> postponed = new LinkedHashSet<>();

    private long willBytes;

    OfflineSessions(
            Commit commit,
            Sessions sessions,
            SessionRecords records,
            SessionQueues sessionQueues,
            Subscribing subscribing,
            Groups groups,
            Publishing publishing,
            ClientEvents events) {
        this.commit = commit;
        this.sessions = sessions;
        this.records = records;
        this.sessionQueues = sessionQueues;
        this.subscribing = subscribing;
        this.groups = groups;
        this.publishing = publishing;
        this.events = events;
    }

    /** Does the part of a disconnection that changes the store. This may end the session. */
    void finishDisconnecting(SessionState session) {
        records.deleteConnection(session);
        events.disconnected(session, requireNonNull(session.departure));
        groups.takeBackUnsent(session);
        sessionQueues.onDisconnected(session);
        if (willBytes < WILL_BYTES_PER_COMMIT) {
            runTimer(session);
        } else {
            save(session); // Its timer runs in one of the next commits.
        }
    }

    void finishDisconnectingLater(SessionState session) {
        session.isDisconnecting = true;
        postponed.add(session);
    }

    /** Disconnects the postponed sessions anew, in the order of their ids, since the store does not say when or why they were. */
    void normalize(Departure departure) {
        var sorted = new ArrayList<>(postponed);
        sorted.sort(Comparator.comparing(SessionState::name));
        for (SessionState session : sorted) {
            postponed.addLast(session);
            sessions.noteDeparture(session, session.mayHaveSent(), departure);
            records.deleteConnection(session);
        }
    }

    /** Returns a session in order to change it. A postponed disconnection is finished first, and may end the session. */
    @Nullable
    SessionState findForUpdate(String clientId) {
        SessionState session = sessions.withId(clientId);
        if (session == null || !postponed.remove(session)) {
            return session;
        }
        session.isDisconnecting = false;
        finishDisconnecting(session);
        return sessions.withId(clientId);
    }

    long nextDeadline() {
        return postponed.isEmpty() ? firstDeadline() : 0;
    }

    private long firstDeadline() {
        return byDeadline.isEmpty() ? MessageView.NEVER : byDeadline.first().deadlineMillis;
    }

    /** Must be called once at the start of each commit. */
    void runTimers() {
        willBytes = 0;
        commit.chargeTo(CommitBudget.Work.TIMERS);
        while (!postponed.isEmpty() && commit.hasBudget()) {
            findForUpdate(postponed.iterator().next().id);
        }
        for (int i = 0; i < TIMERS_PER_COMMIT && firstDeadline() <= commit.nowMillis(); i++) {
            if (willBytes >= WILL_BYTES_PER_COMMIT || !commit.hasBudget()) {
                return;
            }
            runTimer(byDeadline.first());
        }
    }

    /** Ends the session or publishes its will, if that is due. */
    void runTimer(SessionState session) {
        if (expiresAt(session) <= commit.nowMillis()) {
            if (session.expirySeconds > 0) {
                sessions.countExpired();
            }
            end(session);
            return;
        }
        if (willAt(session) <= commit.nowMillis()) {
            publishWill(session);
        }
        save(session);
    }

    void end(SessionState session) {
        sessions.remove(session);
        postponed.remove(session);
        byDeadline.remove(session);
        subscribing.removeAll(session);
        groups.takeBackUnacknowledged(session);
        sessionQueues.abandon(session);
        publishWill(session); // At the latest when the session ends [MQTT-3.1.2-8].
        if (session.recorded) {
            commit.requireSync();
        }
        records.delete(session);
    }

    private void publishWill(SessionState session) {
        if (session.hasWill()) {
            byte[] record = records.loadWill(session).recordAt(commit.nowMillis());
            willBytes += record.length;
            records.deleteWill(session);
            publishing.publishWill(session, record);
        }
    }

    /** Stores a session that has changed, and sets or cancels its timer. */
    void save(SessionState session) {
        updateDeadline(session);
        records.save(session);
        if (session.recorded) {
            commit.requireSync();
        }
    }

    void updateDeadlines() {
        sessions.all().stream().filter(session -> !postponed.contains(session)).forEach(this::updateDeadline);
    }

    private void updateDeadline(SessionState session) {
        byDeadline.remove(session);
        session.deadlineMillis =
                session.isConnected() ? MessageView.NEVER : Math.min(expiresAt(session), willAt(session));
        if (session.deadlineMillis != MessageView.NEVER) {
            byDeadline.add(session);
        }
    }

    private long expiresAt(SessionState session) {
        long seconds = session.grantedExpirySeconds(commit.limits());
        return seconds == Connect.FOREVER ? MessageView.NEVER : session.disconnectedAtMillis + 1000 * seconds;
    }

    private static long willAt(SessionState session) {
        return session.hasWill() ? session.disconnectedAtMillis + 1000 * session.willDelaySeconds : MessageView.NEVER;
    }
}
