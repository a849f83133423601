package dev.nightjar.internal.state;

import dev.nightjar.internal.queue.RangeBuilder;
import dev.nightjar.internal.queue.Sharing;
import dev.nightjar.internal.store.CommitBudget;
import dev.nightjar.mqtt.codec.DeliveryOptions;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.codec.Subscription;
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

    private final StateContext step;
    private final Groups groups;
    private final Retained retained;
    /** Sessions with a replay to continue and, perhaps, room for it. */
    private final Set<SessionState> hungry = new LinkedHashSet<>();

    private int visitsLeft = VISITS_PER_BATCH;

    Subscribing(StateContext step, Groups groups, Retained retained) {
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
            var replay = new Replay(subscription);
            if (retained.mayMatch(replay.keys)) {
                added.add(replay);
            }
        }

        CommitBudget.Work before = step.budget.chargeTo(CommitBudget.Work.REPLAYS);
        for (Replay replay : added) {
            if (!advance(session, replay)) {
                session.replays = SessionState.with(session.replays, replay.subscription.filter(), replay);
                hungry.add(session);
            }
        }
        step.budget.chargeTo(before);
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
        if (session.isKept() || session.loaded) {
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
        step.budget.chargeTo(CommitBudget.Work.REPLAYS);
        for (int turns = hungry.size(); turns > 0 && mayVisit(); turns--) {
            SessionState session = hungry.iterator().next();
            hungry.remove(session);
            while (!session.replays.isEmpty()
                    && advance(session, session.replays.values().iterator().next())) {
                stopReplay(session, session.replays.keySet().iterator().next());
            }
            if (!session.replays.isEmpty() && hasWindow(session, 0, 0)) {
                hungry.add(session);
            }
        }
        long deadline = hungry.isEmpty() ? MessageView.NEVER : !mayVisit() ? 0 : step.nowMillis + RETRY_MILLIS;
        visitsLeft = VISITS_PER_BATCH;
        return deadline;
    }

    private boolean mayVisit() {
        return visitsLeft > 0 && step.budget.hasRoom();
    }

    /** Queues the current values of the next topics while there is room, and tells whether the replay is complete. */
    private boolean advance(SessionState session, Replay replay) {
        byte[] before = replay.position;
        if (mayVisit()
                && hasWindow(session, 0, 0)
                && session.queueStore().hasReserve()
                && fillWindow(session, replay)) {
            return true;
        }
        if (session.isKept() && (!replay.recorded || before != replay.position)) {
            SessionRecords.saveReplay(session, replay);
        }
        return false;
    }

    private boolean fillWindow(SessionState session, Replay replay) {
        DeliveryOptions options = replay.subscription.options().forReplay();
        boolean format1 = step.limits.commits().format1();
        Sharing sharing = format1 ? Sharing.NONE : Sharing.LATER_COMMITS;
        var runs = new RangeBuilder(format1, range -> session.enqueue(range, options, null, sharing));
        try (Retained.Search search = retained.search(replay.keys, replay.position)) {
            for (visitsLeft--;
                    !search.isDone()
                            && visitsLeft >= 0
                            && step.budget.hasRoom()
                            && hasWindow(session, runs.count(), runs.size());
                    visitsLeft--) {
                Retained.Value value = search.step();
                step.budget.spend(value == null ? 0 : value.message().end());
                if (value != null
                        && !(replay.subscription.noLocal() && value.publisher().equals(session.id))) {
                    runs.add(value.message());
                }
            }
            runs.flush();
            replay.position = search.position();
            return search.isDone();
        }
    }

    private static boolean hasWindow(SessionState session, int gatheredMessages, int gatheredBytes) {
        return session.isConnected()
                && session.queued() + gatheredMessages < REPLAY_WINDOW_MESSAGES
                && session.openBytes() + gatheredBytes < REPLAY_WINDOW_BYTES;
    }
}
