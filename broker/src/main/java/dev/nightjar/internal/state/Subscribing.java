package dev.nightjar.internal.state;

import dev.nightjar.mqtt.codec.Subscription;
import java.util.List;

/** Adds and removes a session's subscriptions: in the index or a shared group, in the store, and among the replays. */
final class Subscribing {
    private final Commit commit;
    private final StateIndex index;
    private final SessionRecords records;
    private final Groups groups;
    private final RetainedReplays replays;

    Subscribing(Commit commit, StateIndex index, SessionRecords records, Groups groups, RetainedReplays replays) {
        this.commit = commit;
        this.index = index;
        this.records = records;
        this.groups = groups;
        this.replays = replays;
    }

    void add(SessionState session, List<Subscription> subscriptions, List<Subscription> toReplay) {
        for (Subscription subscription : subscriptions) {
            activate(session, subscription);
            if (session.stored) {
                records.saveSubscription(session, subscription);
                commit.requireSync();
            }
        }
        replays.start(session, toReplay);
        groups.resume(session);
    }

    /** Makes a subscription match, without storing it. */
    void activate(SessionState session, Subscription subscription) {
        if (subscription.isShared()) {
            groups.join(session, subscription);
        } else {
            index.subscribe(session, subscription);
        }
    }

    void remove(SessionState session, String filter) {
        replays.stop(session, filter);
        groups.leave(session, filter);
        index.unsubscribe(session, filter);
        if (session.stored || session.loaded) {
            records.deleteSubscription(session, filter);
            commit.requireSync();
        }
    }

    void removeAll(SessionState session) {
        session.allSubscriptions().forEach(subscription -> remove(session, subscription.filter()));
        replays.forget(session);
    }

    /** See {@link StateMachine#normalize}. It must be called for every session, in the order of their ids. */
    void normalize(SessionState session) {
        index.moveToFront(session);
        groups.normalize(session);
        if (session.isConnected()) {
            resume(session);
        }
    }

    /** Lets groups and replays fill a session's queue again, after it has connected or acknowledged messages. */
    void resume(SessionState session) {
        groups.resume(session);
        replays.resume(session);
    }
}
