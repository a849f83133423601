package dev.nightjar.session;

import dev.nightjar.admin.Fate;
import dev.nightjar.state.Burst;
import dev.nightjar.state.Holder;
import dev.nightjar.state.Lanes;
import dev.nightjar.state.Origin;
import dev.nightjar.state.OwnIds;
import dev.nightjar.topic.Audience;
import dev.nightjar.topic.Matcher;
import dev.nightjar.topic.SubscriptionIndex;
import dev.nightjar.topic.Topic;
import dev.nightjar.wire.Publication;

/** Finds a message's subscribers: it delivers to those on its own loop, and sends the message once to other loops. */
final class Router {
    private final Engine engine;
    private final Loop loop;
    private final long ownBit;
    private final Topic topic = new Topic();
    private final Matcher<Outbox> connected;
    private final Audience<Outbox> audience;
    private final Publication arrived = new Publication();
    private final BurstBuilder crossing = new BurstBuilder();
    private SubscriptionIndex<Holder> stateIndex = new SubscriptionIndex<>();
    private Matcher<Holder> holders = new Matcher<>(stateIndex, topic);
    /** 0 outside a cluster. */
    private int seat;

    private long otherNodes;
    private long loopBits;
    private long crossingTo;

    Router(Engine engine, Loop loop, int number) {
        this.engine = engine;
        this.loop = loop;
        ownBit = 1L << number;
        connected = new Matcher<>(engine.index, topic);
        audience = new Audience<>(connected, ownBit);
    }

    void useStateIndex(SubscriptionIndex<Holder> index) {
        stateIndex = index;
        holders = new Matcher<>(index, topic);
    }

    void takeSeat(int taken) {
        seat = taken;
        otherNodes = Lanes.ofOtherSeats(taken);
    }

    boolean isInCluster() {
        return seat != 0;
    }

    /** Returns the heap that all subscriptions take. */
    long subscriptionBytes() {
        return engine.index.heapBytes() + stateIndex.heapBytes();
    }

    /** Takes up a message. The next calls concern this one. */
    Topic select(Publication message) {
        topic.set(message);
        return topic;
    }

    /** Tells whether a session or group would queue the message, or another node wants it. Both need the commit log. */
    boolean isQueued(int qos) {
        return (holders.match() & (Lanes.queueing(qos) | otherNodes)) != 0;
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
        return Lanes.queueing(0) | otherNodes;
    }

    /** Sends a matched message on its way. */
    void publish(Origin sender, Publication message) {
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
    void deliver(Burst burst, int from, int to, boolean logged) {
        for (int at = from; at < to; ) {
            at = arrived.read(burst.records(), at);
            topic.set(arrived);
            if (match()) {
                deliverHere(burst.origin(), arrived, logged);
            }
        }
    }

    private void deliverHere(Origin sender, Publication message, boolean logged) {
        if ((loopBits & ownBit) == 0) {
            return;
        }
        audience.update(sender.clientId());
        if (loop.tracer != null && audience.leavesOutSender()) {
            loop.tracer.note(
                    message,
                    OwnIds.shown(sender.clientId()),
                    Fate.NO_LOCAL,
                    () -> "it subscribed with No Local, and published this itself");
        }
        for (int i = 0, size = audience.size(); i < size; i++) {
            audience.recipient(i).deliver(message, topic, audience.grant(i), logged);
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
