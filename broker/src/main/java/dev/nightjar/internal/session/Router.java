package dev.nightjar.internal.session;

import dev.nightjar.admin.Fate;
import dev.nightjar.internal.origin.Origin;
import dev.nightjar.internal.origin.OwnIds;
import dev.nightjar.internal.state.IndexPartitions;
import dev.nightjar.internal.state.PublishBatch;
import dev.nightjar.internal.state.QueueOwner;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.topic.Recipients;
import dev.nightjar.mqtt.topic.SubscriptionIndex;
import dev.nightjar.mqtt.topic.Topic;
import dev.nightjar.mqtt.topic.TopicMatcher;

/** Finds a message's subscribers: it delivers to those on its own loop, and sends the message once to other loops. */
final class Router {
    private final Engine engine;
    private final Loop loop;
    private final long ownBit;
    private final Topic topic = new Topic();
    private final TopicMatcher<Outbox> connected;
    private final Recipients<Outbox> recipients;
    private final MessageView arrived = new MessageView();
    private final BurstBuilder crossing = new BurstBuilder();
    private SubscriptionIndex<QueueOwner> stateIndex = new SubscriptionIndex<>();
    private TopicMatcher<QueueOwner> holders = new TopicMatcher<>(stateIndex, topic);
    /** 0 outside a cluster. */
    private int nodeEpoch;

    private long otherNodes;
    private long loopBits;
    private long crossingTo;

    Router(Engine engine, Loop loop, int number) {
        this.engine = engine;
        this.loop = loop;
        ownBit = 1L << number;
        connected = new TopicMatcher<>(engine.index, topic);
        recipients = new Recipients<>(connected, ownBit);
    }

    void useStateIndex(SubscriptionIndex<QueueOwner> index) {
        stateIndex = index;
        holders = new TopicMatcher<>(index, topic);
    }

    void takeSeat(int taken) {
        nodeEpoch = taken;
        otherNodes = IndexPartitions.ofOtherNodes(taken);
    }

    boolean isInCluster() {
        return nodeEpoch != 0;
    }

    /** Returns the heap that all subscriptions take. */
    long subscriptionBytes() {
        return engine.index.heapBytes() + stateIndex.heapBytes();
    }

    /** Takes up a message. The next calls concern this one. */
    Topic select(MessageView message) {
        topic.set(message);
        return topic;
    }

    /** Tells whether a session or group would queue the message, or another node wants it. Both need the commit log. */
    boolean isQueued(int qos) {
        return (holders.match() & (IndexPartitions.queueing(qos) | otherNodes)) != 0;
    }

    /** Tells whether anyone subscribes, connected or not. */
    boolean isWanted() {
        return connected.match() != 0 || isHeld();
    }

    /** Tells whether a durable session or a group subscribes, at whatever QoS. */
    boolean isHeld() {
        return holders.match() != 0;
    }

    /** Returns about how many connected clients get the message. */
    long deliveries() {
        connected.match();
        return matchedDeliveries();
    }

    /** The same, after {@link #match()}. */
    long matchedDeliveries() {
        return connected.subscriptions();
    }

    /** Returns about how many durable sessions and groups subscribe to it. */
    long queues() {
        holders.match();
        return holders.subscriptions();
    }

    /** Returns a number that changes whenever {@link #queues()} finds others. */
    long queuesSerial() {
        return holders.serial();
    }

    /** Matches the connected subscribers, and tells whether there is any. */
    boolean match() {
        loopBits = connected.match();
        return loopBits != 0;
    }

    /** Tells whether a matching subscription has been read and is still in the log, so that the message must follow it. */
    boolean isAwaited() {
        return ((loopBits >> Loop.PENDING_LANE) & 1) != 0;
    }

    boolean crossesLoops() {
        return (loopBits & ~ownBit) != 0;
    }

    /** Returns a hash of the filters that the message has matched, or 0 if there are none. */
    int filtersHash() {
        return connected.filtersHash() + holders.filtersHash();
    }

    /** Returns the lanes of the state machine's index whose subscribers read now, and are not connected to this node. */
    long lanesOfOtherReaders() {
        return IndexPartitions.queueing(0) | otherNodes;
    }

    /** Sends a matched message on its way. */
    void publish(Origin sender, MessageView message) {
        if (crossesLoops()) {
            if (!crossing.continuesWith(sender, message)) {
                sendCrossing();
            }
            crossing.add(sender, message);
            crossingTo |= loopBits & ~ownBit;
        }
        deliverHere(sender, message, false);
    }

    /** Delivers records that come from another loop or, if {@code logged}, from the commit log. */
    void deliver(PublishBatch batch, int from, int to, boolean logged) {
        for (int at = from; at < to; ) {
            at = arrived.read(batch.records(), at);
            topic.set(arrived);
            if (match()) {
                deliverHere(batch.origin(), arrived, logged);
            }
        }
    }

    private void deliverHere(Origin sender, MessageView message, boolean logged) {
        if ((loopBits & ownBit) == 0) {
            return;
        }
        recipients.update(sender.clientId());
        if (loop.tracer != null && recipients.leavesOutSender()) {
            loop.tracer.note(
                    message,
                    OwnIds.shown(sender.clientId()),
                    Fate.NO_LOCAL,
                    () -> "it subscribed with No Local, and published this itself");
        }
        for (int i = 0, size = recipients.size(); i < size; i++) {
            recipients.recipient(i).deliver(message, topic, recipients.options(i), logged);
        }
    }

    private void sendCrossing() {
        if (!crossing.isEmpty()) {
            engine.cross(crossing.take(), crossingTo);
            crossingTo = 0;
        }
    }

    /** Must precede the turn's commands, so that a publisher's direct messages arrive before its later logged ones. */
    void endTurn() {
        sendCrossing();
        arrived.clear();
    }
}
