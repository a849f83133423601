package dev.nightjar.session;

import dev.nightjar.admin.Fate;
import dev.nightjar.state.Burst;
import dev.nightjar.state.Command;
import dev.nightjar.state.Holder;
import dev.nightjar.state.Lanes;
import dev.nightjar.state.Origin;
import dev.nightjar.state.OwnIds;
import dev.nightjar.topic.Audience;
import dev.nightjar.topic.Matcher;
import dev.nightjar.topic.SubscriptionIndex;
import dev.nightjar.topic.Topic;
import dev.nightjar.wire.Publication;
import org.jspecify.annotations.Nullable;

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

    /** Sends a matched message on its way. Returns what the publisher should wait for, if a subscriber is behind. */
    @Nullable
    Signal publish(Origin sender, Publication message) {
        if (crossesLoops()) {
            if (!crossing.continuesWith(sender, message)) {
                sendCrossing();
            }
            crossing.add(sender, message);
            crossingTo |= loopBits & ~ownBit;
        }
        return deliverHere(sender, message, false);
    }

    /** Delivers records that come from another loop or, if {@code logged}, from the commit log. */
    void deliver(Burst burst, int from, int to, boolean logged) {
        Signal relief = null;
        for (int at = from; at < to; ) {
            at = arrived.read(burst.records(), at);
            topic.set(arrived);
            Signal behind = match() ? deliverHere(burst.origin(), arrived, logged) : null;
            relief = behind != null ? behind : relief;
        }
        if (relief != null && burst.origin().connection() != Origin.NOBODY) {
            slow(burst.origin().connection(), relief);
        }
    }

    private @Nullable Signal deliverHere(Origin sender, Publication message, boolean logged) {
        if ((loopBits & ownBit) == 0) {
            return null;
        }
        audience.update(sender.clientId());
        if (loop.tracer != null && audience.leavesOutSender()) {
            loop.tracer.note(
                    message,
                    OwnIds.shown(sender.clientId()),
                    Fate.NO_LOCAL,
                    () -> "it subscribed with No Local, and published this itself");
        }
        Signal relief = null;
        for (int i = 0, size = audience.size(); i < size; i++) {
            Signal behind = audience.recipient(i).deliver(message, topic, audience.grant(i), logged);
            relief = behind != null ? behind : relief;
        }
        return relief;
    }

    private void slow(long publisher, Signal relief) {
        if (Origin.seatOf(publisher) != 0 && Origin.seatOf(publisher) != seat) {
            loop.commands.add(new Command.Slow(publisher, true), 0);
            relief.then(() -> loop.post(() -> loop.commands.add(new Command.Slow(publisher, false), 0)));
            return;
        }
        Loop home = engine.loopOf(publisher);
        Runnable pause = () -> {
            Connection connection = home.connection(publisher);
            if (connection != null) {
                connection.waitFor(relief);
            }
        };
        if (home == loop) {
            pause.run();
        } else {
            home.post(pause);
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
