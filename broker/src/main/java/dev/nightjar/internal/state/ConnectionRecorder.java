package dev.nightjar.internal.state;

import dev.nightjar.internal.store.CommitBudget;
import dev.nightjar.mqtt.codec.MessageView;
import org.jspecify.annotations.Nullable;

/**
 * A single node stores a transient session only while somebody must hear of its end after a crash. When the first such
 * subscriber comes, this stores the sessions that are already connected, over as many commits as that takes.
 */
final class ConnectionRecorder {
    private final Commit commit;
    private final StateIndex index;
    private final Sessions sessions;
    private final SessionRecords records;

    /** The client id at which to go on, or null once all are stored. */
    private @Nullable String next = "";

    ConnectionRecorder(Commit commit, StateIndex index, Sessions sessions, SessionRecords records) {
        this.commit = commit;
        this.index = index;
        this.sessions = sessions;
        this.records = records;
    }

    /** Continues, and returns when it next has work to do. */
    long advance() {
        if (commit.isReplica() || !index.hasDurableWatchers()) {
            next = "";
        } else if (next != null) {
            commit.chargeTo(CommitBudget.Work.TIMERS);
            for (SessionState session : sessions.from(next)) {
                if (!commit.hasBudget()) {
                    next = session.id;
                    return 0;
                }
                commit.spend(Long.BYTES);
                if (session.isConnected() && !session.recorded) {
                    records.save(session);
                    commit.requireSync();
                }
            }
            next = null;
        }
        return MessageView.NEVER;
    }
}
