package dev.nightjar.state;

import dev.nightjar.wire.Connect;
import dev.nightjar.wire.Publication;
import java.util.Comparator;
import java.util.TreeSet;

/** The offline sessions, in the order in which their expiry or their will falls due. */
final class SessionDeadlines {
    private final TreeSet<SessionState> sessions =
            new TreeSet<>(Comparator.<SessionState>comparingLong(session -> session.deadlineMillis)
                    .thenComparing(session -> session.id));

    long next() {
        return sessions.isEmpty() ? Publication.NEVER : sessions.first().deadlineMillis;
    }

    SessionState first() {
        return sessions.first();
    }

    void update(SessionState session) {
        sessions.remove(session);
        session.deadlineMillis =
                session.isSending() ? Publication.NEVER : Math.min(expiresAt(session), willAt(session));
        if (session.deadlineMillis != Publication.NEVER) {
            sessions.add(session);
        }
    }

    void remove(SessionState session) {
        sessions.remove(session);
    }

    static long expiresAt(SessionState session) {
        return session.grantedExpirySeconds() == Connect.FOREVER
                ? Publication.NEVER
                : session.leftAtMillis + 1000 * session.grantedExpirySeconds();
    }

    static long willAt(SessionState session) {
        return session.willDelaySeconds == SessionState.NO_WILL
                ? Publication.NEVER
                : session.leftAtMillis + 1000 * session.willDelaySeconds;
    }
}
