package dev.nightjar.internal.session;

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

/** One loop's publishers that wait for their subscribers, and the way to find out how far behind those are. */
final class Backpressure {
    /** A call on a shared connection, such as an HTTP publish, whose result waits for its subscribers. */
    private record Caller(List<byte[]> topics, String sender, Runnable resume) {}

    private final Router router;
    private final Topic topic = new Topic();
    private final MessageView named = new MessageView();
    private final TopicMatcher<Outbox> connected;
    private TopicMatcher<QueueOwner> holders = new TopicMatcher<>(new SubscriptionIndex<>(), topic);
    private final Set<PublisherPace> waiting = new LinkedHashSet<>();
    private final List<Caller> waitingCallers = new ArrayList<>();
    private long lagVersion;
    private long reviewedVersion;

    Backpressure(SubscriptionIndex<Outbox> index, Router router) {
        this.router = router;
        connected = new TopicMatcher<>(index, topic);
    }

    void useStateIndex(SubscriptionIndex<QueueOwner> index) {
        holders = new TopicMatcher<>(index, topic);
    }

    /** Returns the best lag among all who read a sender's topics now. A session that is away reads nothing. */
    Lag bestLag(List<byte[]> topics, String sender) {
        Lag best = Lag.STALLED;
        for (int i = 0; i < topics.size() && best != Lag.NONE; i++) {
            named.setTopic(topics.get(i), 0, topics.get(i).length);
            topic.set(named);
            best = best.orBetter(connected.bestLag(-1, sender))
                    .orBetter(holders.bestLag(router.lanesOfOtherReaders(), sender));
        }
        return best;
    }

    /** Returns a number that changes whenever any subscriber's lag may have. */
    long lagVersion() {
        return lagVersion;
    }

    void lagChanged() {
        lagVersion++;
    }

    /** Runs a task at once or, if all who read some topics are behind, when that is over. */
    void afterWaiting(List<byte[]> topics, String sender, Runnable task) {
        if (bestLag(topics, sender) == Lag.BEHIND) {
            waitingCallers.add(new Caller(topics, sender, task));
        } else {
            task.run();
        }
    }

    void add(PublisherPace publisher) {
        waiting.add(publisher);
    }

    void remove(PublisherPace publisher) {
        waiting.remove(publisher);
    }

    void endTurn() {
        if (reviewedVersion != lagVersion) {
            reviewAll();
        }
    }

    /** Must be called at every tick too, since a new subscriber also ends a wait. */
    void reviewAll() {
        reviewedVersion = lagVersion;
        List.copyOf(waiting).forEach(PublisherPace::review);
        List<Caller> callers = List.copyOf(waitingCallers);
        waitingCallers.clear();
        callers.forEach(caller -> afterWaiting(caller.topics, caller.sender, caller.resume));
    }
}
