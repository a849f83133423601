package dev.nightjar.internal.publish;

import dev.nightjar.internal.state.QueueOwner;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.topic.Lag;
import dev.nightjar.mqtt.topic.SubscriptionIndex;
import dev.nightjar.mqtt.topic.Topic;
import dev.nightjar.mqtt.topic.TopicMatcher;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** Finds out how far behind the subscribers of some topics are, and keeps the publishers of one loop that wait for them. */
public final class Backpressure {
    /** A publisher that waits. */
    interface Waiter {
        /** Looks again at whether it must wait. */
        void review();
    }

    /** A call on a shared connection, such as an HTTP publish, whose result waits for its subscribers. */
    private record Call(List<byte[]> topics, String sender, Runnable resume) {}

    private final Router router;
    private final Topic topic = new Topic();
    private final MessageView probe = new MessageView();
    private final TopicMatcher<LiveSubscriber> connected;
    private TopicMatcher<QueueOwner> queueOwners = new TopicMatcher<>(new SubscriptionIndex<>(), topic);
    private final Set<Waiter> waiters = new LinkedHashSet<>();
    private final List<Call> calls = new ArrayList<>();
    private long lagVersion;
    private long reviewedVersion;

    public Backpressure(SubscriptionIndex<LiveSubscriber> index, Router router) {
        this.router = router;
        connected = new TopicMatcher<>(index, topic);
    }

    public void onStateLoaded(SubscriptionIndex<QueueOwner> index) {
        queueOwners = new TopicMatcher<>(index, topic);
    }

    /** Returns the lag of the fastest subscriber to any of a sender's topics. Offline sessions do not count. */
    Lag bestLag(List<byte[]> topics, String sender) {
        Lag best = Lag.STALLED;
        for (int i = 0; i < topics.size() && best != Lag.NONE; i++) {
            probe.setTopic(topics.get(i), 0, topics.get(i).length);
            topic.set(probe);
            best = best.orBetter(connected.bestLag(-1, sender))
                    .orBetter(queueOwners.bestLag(router.partitionsOfOtherReaders(), sender));
        }
        return best;
    }

    /** Returns a number that changes whenever the lag of any subscriber may have changed. */
    long lagVersion() {
        return lagVersion;
    }

    public void onLagChanged() {
        lagVersion++;
    }

    /** Runs a task at once or, if all subscribers to some topics are behind, when one has caught up or all have stalled. */
    public void afterSubscribers(List<byte[]> topics, String sender, Runnable task) {
        if (bestLag(topics, sender) == Lag.BEHIND) {
            calls.add(new Call(topics, sender, task));
        } else {
            task.run();
        }
    }

    void add(Waiter waiter) {
        waiters.add(waiter);
    }

    void remove(Waiter waiter) {
        waiters.remove(waiter);
    }

    public void endTurn() {
        if (reviewedVersion != lagVersion) {
            reviewAll();
        }
    }

    /** Must be called at every tick too, since a new subscriber also ends a wait. */
    public void reviewAll() {
        reviewedVersion = lagVersion;
        List.copyOf(waiters).forEach(Waiter::review);
        List<Call> waiting = List.copyOf(calls);
        calls.clear();
        waiting.forEach(call -> afterSubscribers(call.topics, call.sender, call.resume));
    }
}
