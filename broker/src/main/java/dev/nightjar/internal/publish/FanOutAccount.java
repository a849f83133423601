package dev.nightjar.internal.publish;

import dev.nightjar.internal.loop.Connection;
import dev.nightjar.internal.loop.EventLoop;
import dev.nightjar.mqtt.codec.MessageView;

/** One publisher's part of the work that a {@link FanOutLimiter} bounds. The calls are about the router's selected message. */
final class FanOutAccount {
    /** Work for up to this many subscribers is bounded by the size of a read, and so is not counted. */
    private static final int UNCOUNTED_DELIVERIES = 8;

    /** Adding a range of messages to a stored queue costs about as much as this many deliveries. */
    private static final int QUEUE_COST = 16;

    private final EventLoop loop;
    private final Router router;
    private final FanOutLimiter limiter;
    private long loggedCost;
    private long directCost;
    private long directTurn;

    /** A hash of what makes the state machine put consecutive messages into one range. */
    private long rangeHash;

    FanOutAccount(EventLoop loop, Router router, FanOutLimiter limiter) {
        this.loop = loop;
        this.router = router;
        this.limiter = limiter;
    }

    /** Tells whether the message must wait because the limiter is full, and if so pauses its publisher. */
    boolean mustWait(Connection publisher, boolean logged) {
        return limiter.isFull()
                && limiter.holdsBack(
                        publisher,
                        loggedCost
                                + directCostOfTurn()
                                + router.deliveries()
                                + (logged ? QUEUE_COST * router.queues() : 0));
    }

    private long directCostOfTurn() {
        return directTurn == loop.turn() ? directCost : 0;
    }

    void addDirect() {
        long cost = router.deliveries();
        if (cost > UNCOUNTED_DELIVERIES) {
            directCost = directCostOfTurn() + cost;
            directTurn = loop.turn();
            limiter.addDirect(cost);
        }
    }

    /** Queues are paid for once for each range of messages. */
    void addLogged(MessageView message, boolean beginsCommand) {
        long queues = router.queues();
        long hash = (router.queuesSerial() * 31 + message.expiresAt()) * 8
                + message.qos() * 2L
                + (message.retain() ? 1 : 0);
        long cost = router.deliveries() + (beginsCommand || hash != rangeHash ? QUEUE_COST * queues : 0);
        rangeHash = hash;
        loggedCost += cost;
        limiter.addLogged(cost);
    }

    /** Called when one of so many unanswered commands has been answered. */
    void onAnswered(int unansweredCommands) {
        long share = loggedCost / unansweredCommands;
        loggedCost -= share;
        limiter.finished(share);
    }
}
