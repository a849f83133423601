package dev.nightjar.internal.publish;

import dev.nightjar.admin.Fate;
import dev.nightjar.internal.loop.BatchBuilder;
import dev.nightjar.internal.observe.Observer;
import dev.nightjar.internal.observe.Routing;
import dev.nightjar.internal.origin.Origin;
import dev.nightjar.internal.state.IndexPartitions;
import dev.nightjar.internal.state.PublishBatch;
import dev.nightjar.internal.state.QueueOwner;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.topic.Recipients;
import dev.nightjar.mqtt.topic.SubscriptionIndex;
import dev.nightjar.mqtt.topic.Topic;
import dev.nightjar.mqtt.topic.TopicMatcher;
import java.util.List;
import java.util.function.ObjLongConsumer;

/**
 * Finds a message's connected subscribers. It delivers to those on its own event loop, and forwards the message once to the
 * other loops that have any. The index has a partition for each loop.
 */
public final class Router implements Routing {
    /** The partition for subscriptions that the commit log has not answered yet. The others are numbered as the loops are. */
    public static final int PENDING_PARTITION = SubscriptionIndex.PARTITIONS - 1;

    private final SubscriptionIndex<LiveSubscriber> liveIndex;
    private final long ownBit;
    private final ObjLongConsumer<PublishBatch> otherLoops;
    private final Observer observer;
    private final Topic topic = new Topic();
    private final TopicMatcher<LiveSubscriber> connected;
    private final Recipients<LiveSubscriber> recipients;
    private final MessageView arrived = new MessageView();
    private final BatchBuilder forwarded = new BatchBuilder();
    private SubscriptionIndex<QueueOwner> stateIndex = new SubscriptionIndex<>();
    private TopicMatcher<QueueOwner> queueOwners = new TopicMatcher<>(stateIndex, topic);

    /** The partitions of the state machine's index that belong to other nodes. There are none outside a cluster. */
    private long otherNodes;

    /** A bit for each loop that has subscribers for the selected message. */
    private long loopBits;

    private long forwardedToBits;

    /** Batches for other loops go to {@code otherLoops}, with a bit for each loop. */
    public Router(
            SubscriptionIndex<LiveSubscriber> index,
            int loopNumber,
            ObjLongConsumer<PublishBatch> otherLoops,
            Observer observer) {
        this.otherLoops = otherLoops;
        this.observer = observer;
        liveIndex = index;
        ownBit = 1L << loopNumber;
        connected = new TopicMatcher<>(index, topic);
        recipients = new Recipients<>(connected, ownBit);
    }

    /** Checks a message's topic and matches it. The calls that follow are about this message. */
    public Topic select(MessageView message) {
        topic.set(message);
        loopBits = connected.match();
        return topic;
    }

    /** Sends the selected message to its connected subscribers, without the commit log. */
    void publish(Origin sender, MessageView message) {
        if (hasSubscribersOnOtherLoops()) {
            if (!forwarded.continuesWith(sender, message)) {
                flush();
            }
            forwarded.add(sender, message);
            forwardedToBits |= loopBits & ~ownBit;
        }
        deliverHere(sender, message, false);
    }

    /** Delivers part of a batch that comes from another loop or, if {@code logged}, from the commit log. */
    public void deliver(PublishBatch batch, int from, int to, boolean logged) {
        for (int at = from; at < to; ) {
            at = arrived.read(batch.records(), at);
            select(arrived);
            deliverHere(batch.origin(), arrived, logged);
        }
    }

    private void deliverHere(Origin sender, MessageView message, boolean logged) {
        if ((loopBits & ownBit) == 0) {
            return;
        }
        recipients.update(sender.clientId());
        if (recipients.leavesOutSender()) {
            observer.onStep(
                    message,
                    sender.displayName(),
                    Fate.NO_LOCAL,
                    () -> "it subscribed with No Local, and published this itself");
        }
        for (int i = 0, size = recipients.size(); i < size; i++) {
            recipients.recipient(i).deliver(message, topic, recipients.options(i), logged);
        }
    }

    /** Sends what was gathered for other loops. It must precede the turn's commands, so that direct messages arrive before later logged ones. */
    public void flush() {
        if (!forwarded.isEmpty()) {
            otherLoops.accept(forwarded.take(), forwardedToBits);
            forwardedToBits = 0;
        }
    }

    public void endTurn() {
        flush();
        arrived.clear();
    }

    boolean hasConnectedSubscribers() {
        return loopBits != 0;
    }

    boolean hasSubscribersOnOtherLoops() {
        return (loopBits & ~ownBit) != 0;
    }

    /** Tells whether a matching subscription is still in the commit log, so that the message must follow it there. */
    boolean hasPendingSubscribers() {
        return ((loopBits >> PENDING_PARTITION) & 1) != 0;
    }

    /** Tells whether a session or a shared group would queue the message, or another node wants it. */
    boolean isQueued(int qos) {
        return (queueOwners.match() & (IndexPartitions.queueing(qos) | otherNodes)) != 0;
    }

    @Override
    public boolean hasSubscribers() {
        return loopBits != 0 || queueOwners.match() != 0;
    }

    @Override
    public List<String> offlineSubscribers() {
        return queueOwners.recipients().stream()
                .filter(owner -> !owner.isConnected())
                .map(QueueOwner::clientId)
                .toList();
    }

    /** Returns about how many connected clients get the message. */
    long deliveries() {
        return connected.subscriptions();
    }

    /** Returns about how many durable sessions and shared groups subscribe to it. */
    long queues() {
        queueOwners.match();
        return queueOwners.subscriptions();
    }

    /** Returns a number that changes whenever {@link #queues()} finds other ones. */
    long queuesSerial() {
        return queueOwners.serial();
    }

    /** Returns a hash of the filters that the message has matched, or 0 if there are none. */
    int filtersHash() {
        return connected.filtersHash() + queueOwners.filtersHash();
    }

    public void onStateLoaded(SubscriptionIndex<QueueOwner> index) {
        stateIndex = index;
        queueOwners = new TopicMatcher<>(index, topic);
    }

    public void onJoinedCluster(int nodeEpoch) {
        otherNodes = IndexPartitions.ofOtherNodes(nodeEpoch);
    }

    public boolean isInCluster() {
        return otherNodes != 0;
    }

    /** Returns the partitions of the state machine's index whose subscribers are reading now, other than on this node's connections. */
    long partitionsOfOtherReaders() {
        return IndexPartitions.queueing(0) | otherNodes;
    }

    /** Returns the heap that all subscriptions take. */
    public long subscriptionBytes() {
        return liveIndex.heapBytes() + stateIndex.heapBytes();
    }
}
