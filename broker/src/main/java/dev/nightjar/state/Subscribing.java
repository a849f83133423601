package dev.nightjar.state;

import dev.nightjar.queue.Run;
import dev.nightjar.wire.Grant;
import dev.nightjar.wire.Publication;
import dev.nightjar.wire.Subscription;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** Changes a session's subscriptions, and feeds its queue from retained messages and shared groups as it drains. */
final class Subscribing {
    private static final int REPLAY_WINDOW_MESSAGES = 2048;
    private static final int REPLAY_WINDOW_BYTES = 128 << 10;
    /** Retained topics to look at in one batch, so that a wide replay delays nobody. */
    private static final int VISITS_PER_BATCH = 16_384;

    private static final long RETRY_MILLIS = 100;

    private final Step step;
    private final Groups groups;
    private final Retained retained;
    /** Sessions with a replay to continue and, perhaps, room for it. */
    private final Set<SessionState> hungry = new LinkedHashSet<>();

    private int visitsLeft = VISITS_PER_BATCH;

    Subscribing(Step step, Groups groups, Retained retained) {
        this.step = step;
        this.groups = groups;
        this.retained = retained;
    }

    void add(SessionState session, List<Subscription> subscriptions, List<Subscription> toReplay) {
        for (Subscription subscription : subscriptions) {
            restore(session, subscription);
            if (session.isKept()) {
                SessionRecords.saveSubscription(session, subscription);
                step.requireSync();
            }
        }
        var added = new ArrayList<Replay>();
        for (Subscription subscription : toReplay) {
            stopReplay(session, subscription.filter());
            if (retained.mayMatch(subscription.topicFilter())) {
                added.add(new Replay(subscription));
            }
        }

        for (Replay replay : added) {
            if (!advance(session, replay)) {
                session.replays = SessionState.with(session.replays, replay.subscription.filter(), replay);
                hungry.add(session);
            }
        }
        groups.hasRoom(session);
    }

    void restore(SessionState session, Subscription subscription) {
        if (subscription.isShared()) {
            groups.join(session, subscription);
        } else {
            session.subscribe(subscription);
        }
    }

    void remove(SessionState session, String filter) {
        stopReplay(session, filter);
        groups.leave(session, filter);
        session.unsubscribe(filter);
        // A restored backup of a cluster has stored subscriptions of transient sessions too.
        if (session.recorded) {
            SessionRecords.deleteSubscription(session, filter);
            step.requireSync();
        }
    }

    void removeAll(SessionState session) {
        session.allSubscriptions().forEach(subscription -> remove(session, subscription.filter()));
        hungry.remove(session);
    }

    private static void stopReplay(SessionState session, String filter) {
        Replay replay = session.replays.get(filter);
        if (replay != null) {
            SessionRecords.deleteReplay(session, replay);
            session.replays = SessionState.without(session.replays, filter);
        }
    }

    /** Notes that a session connected or settled messages. */
    void hasRoom(SessionState session) {
        groups.hasRoom(session);
        if (!session.replays.isEmpty()) {
            hungry.add(session);
        }
    }

    /** Continues replays, taking turns. Returns when to call again at the latest. */
    long feed() {
        for (int turns = hungry.size(); turns > 0 && visitsLeft > 0; turns--) {
            SessionState session = hungry.iterator().next();
            hungry.remove(session);
            while (!session.replays.isEmpty()
                    && advance(session, session.replays.values().iterator().next())) {
                stopReplay(session, session.replays.keySet().iterator().next());
            }
            if (!session.replays.isEmpty() && windowIsOpen(session)) {
                hungry.add(session);
            }
        }
        long deadline = hungry.isEmpty() ? Publication.NEVER : visitsLeft <= 0 ? 0 : step.nowMillis + RETRY_MILLIS;
        visitsLeft = VISITS_PER_BATCH;
        return deadline;
    }

    /** Queues the current values of the next topics while there is room, and tells whether the replay is complete. */
    private boolean advance(SessionState session, Replay replay) {
        byte[] before = replay.position;
        if (mayReplay(session)) {
            Grant grant = replay.subscription.grant().forReplay();
            try (Retained.Search search = retained.search(replay.subscription.topicFilter(), replay.position)) {
                while (mayReplay(session)) {
                    visitsLeft--;
                    if (search.isDone()) {
                        return true;
                    }
                    Retained.Value value = search.step();
                    if (value != null
                            && !(replay.subscription.noLocal()
                                    && value.publisher().equals(session.id))) {
                        session.enqueue(Run.of(value.message()), grant, null, false);
                    }
                }
                replay.position = search.position();
            }
        }
        if (session.isKept() && (!replay.recorded || before != replay.position)) {
            SessionRecords.saveReplay(session, replay);
        }
        return false;
    }

    private boolean mayReplay(SessionState session) {
        return visitsLeft > 0 && windowIsOpen(session) && session.queueStore().hasReserve();
    }

    private static boolean windowIsOpen(SessionState session) {
        return session.isSending()
                && session.queued() < REPLAY_WINDOW_MESSAGES
                && session.openBytes() < REPLAY_WINDOW_BYTES;
    }
}
