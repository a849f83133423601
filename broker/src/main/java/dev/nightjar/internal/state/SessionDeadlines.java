package dev.nightjar.internal.state;

import dev.nightjar.mqtt.codec.Connect;
import dev.nightjar.mqtt.codec.MessageView;
import java.util.Comparator;
import java.util.TreeSet;

/** The offline sessions, in the order in which their expiry or their will falls due. */
final class SessionDeadlines {
    private final TreeSet<SessionState> sessions =
            new TreeSet<>(Comparator.<SessionState>comparingLong(session -> session.deadlineMillis)
                    .thenComparing(session -> session.id));

    long next() {
        return sessions.isEmpty() ? MessageView.NEVER : sessions.first().deadlineMillis;
    }

    SessionState first() {
        return sessions.first();
    }

    void update(SessionState session) {
        sessions.remove(session);
        session.deadlineMillis =
                session.isConnected() ? MessageView.NEVER : Math.min(expiresAt(session), willAt(session));
        if (session.deadlineMillis != MessageView.NEVER) {
            sessions.add(session);
        }
    }

    void remove(SessionState session) {
        sessions.remove(session);
    }

    static long expiresAt(SessionState session) {
        return session.grantedExpirySeconds() == Connect.FOREVER
                ? MessageView.NEVER
                : session.leftAtMillis + 1000 * session.grantedExpirySeconds();
    }

    static long willAt(SessionState session) {
        return session.willDelaySeconds == SessionState.NO_WILL
                ? MessageView.NEVER
                : session.leftAtMillis + 1000 * session.willDelaySeconds;
    }
}
