package dev.nightjar.internal.state;

import dev.nightjar.internal.queue.MessageRange;
import dev.nightjar.internal.queue.RangeBuilder;
import dev.nightjar.internal.queue.Sharing;
import dev.nightjar.internal.store.CommitBudget;
import dev.nightjar.mqtt.codec.Bytes;
import dev.nightjar.mqtt.codec.DeliveryOptions;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.codec.Subscription;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** Queues the retained messages that match new subscriptions, a window at a time as each session's queue drains. */
final class RetainedReplays {
    private static final int WINDOW_MESSAGES = 2048;
    private static final int WINDOW_BYTES = 128 << 10;
    /** Retained topics to examine in one commit, so that a wide replay delays nobody. */
    private static final int TOPICS_PER_COMMIT = 16_384;

    private static final long RETRY_MILLIS = 100;

    private final Commit commit;
    private final QueueStores queues;
    private final SessionQueues sessionQueues;
    private final SessionRecords records;
    private final Retained retained;
    /** The sessions that have a replay to continue and may have room for it. */
    private final Set<SessionState> ready = new LinkedHashSet<>();

    private int topicsLeft = TOPICS_PER_COMMIT;

    RetainedReplays(
            Commit commit, QueueStores queues, SessionQueues sessionQueues, SessionRecords records, Retained retained) {
        this.commit = commit;
        this.queues = queues;
        this.sessionQueues = sessionQueues;
        this.records = records;
        this.retained = retained;
    }

    void start(SessionState session, List<Subscription> subscriptions) {
        var added = new ArrayList<RetainedReplay>();
        for (Subscription subscription : subscriptions) {
            stop(session, subscription.filter());
            var replay = new RetainedReplay(subscription);
            if (retained.mayMatch(replay.keys)) {
                added.add(replay);
            }
        }
        CommitBudget.Work before = commit.chargeTo(CommitBudget.Work.REPLAYS);
        for (RetainedReplay replay : added) {
            if (!advance(session, replay)) {
                session.replays = SmallMaps.with(session.replays, replay.subscription.filter(), replay);
                ready.add(session);
            }
        }
        commit.chargeTo(before);
    }

    void stop(SessionState session, String filter) {
        RetainedReplay replay = session.replays.get(filter);
        if (replay != null) {
            records.deleteReplay(session, replay);
            session.replays = SmallMaps.without(session.replays, filter);
        }
    }

    void forgetAll() {
        ready.clear();
    }

    void forget(SessionState session) {
        ready.remove(session);
    }

    void resume(SessionState session) {
        if (!session.replays.isEmpty()) {
            ready.add(session);
        }
    }

    /** Gives each ready session a turn. Returns when to call again at the latest. */
    long advanceAll() {
        commit.chargeTo(CommitBudget.Work.REPLAYS);
        for (int turns = ready.size(); turns > 0 && mayContinue(); turns--) {
            SessionState session = ready.iterator().next();
            ready.remove(session);
            while (!session.replays.isEmpty()
                    && advance(session, session.replays.values().iterator().next())) {
                stop(session, session.replays.keySet().iterator().next());
            }
            if (!session.replays.isEmpty() && hasWindow(session, 0, 0)) {
                ready.add(session);
            }
        }
        long deadline = ready.isEmpty() ? MessageView.NEVER : !mayContinue() ? 0 : commit.nowMillis() + RETRY_MILLIS;
        topicsLeft = TOPICS_PER_COMMIT;
        return deadline;
    }

    private boolean mayContinue() {
        return topicsLeft > 0 && commit.hasBudget();
    }

    /** Queues the current values of the next topics while there is room, and tells whether the replay is complete. */
    @SuppressWarnings("ReferenceEquality") // It asks whether they are the same object.
    private boolean advance(SessionState session, RetainedReplay replay) {
        byte[] before = replay.position;
        if (mayContinue()
                && hasWindow(session, 0, 0)
                && queues.of(session).hasReserve()
                && fillWindow(session, replay)) {
            return true;
        }
        if (session.stored && (!replay.recorded || before != replay.position)) {
            records.saveReplay(session, replay);
        }
        return false;
    }

    private boolean fillWindow(SessionState session, RetainedReplay replay) {
        DeliveryOptions options = replay.subscription.options().forReplay();
        boolean format1 = commit.rules().format1();
        Sharing sharing = format1 ? Sharing.NONE : Sharing.LATER_COMMITS;
        var ranges = new RangeBuilder(format1, range -> sessionQueues.append(session, range, options, null, sharing));
        try (Retained.Search search = retained.search(replay.keys, replay.position)) {
            for (topicsLeft--;
                    !search.isDone()
                            && topicsLeft >= 0
                            && commit.hasBudget()
                            && hasWindow(session, ranges.count(), ranges.size());
                    topicsLeft--) {
                Retained.Value value = search.next();
                commit.spend(value == null ? 0 : value.message().end());
                if (value != null
                        && !(replay.subscription.noLocal() && value.publisher().equals(session.id))) {
                    ranges.add(value.message());
                }
            }
            ranges.flush();
            replay.position = search.position();
            return search.isDone();
        }
    }

    private static boolean hasWindow(SessionState session, int gatheredMessages, int gatheredBytes) {
        return session.isConnected()
                && session.queued() + gatheredMessages < WINDOW_MESSAGES
                && session.queuedBytes() + gatheredBytes < WINDOW_BYTES;
    }

    /**
     * Queues one topic's retained value, or its deletion, for a bridge. The list of brokers that the value has passed is
     * dropped, since the remote broker would otherwise take it for an echo.
     */
    void queueValue(SessionState bridge, String topic) {
        Retained.Value value = retained.get(topic);
        MessageView message = value == null
                ? MessageView.of(topic, 1, true, Bytes.NONE, Bytes.NONE)
                : value.message().withoutVia();
        bridge.optionsFor(topic)
                .ifPresent(
                        options -> sessionQueues.append(bridge, MessageRange.of(message), options, null, Sharing.NONE));
    }
}
