package dev.nightjar.internal.session;

import dev.nightjar.mqtt.codec.MessageView;

/** One publisher's part of the work that a {@link FanOutPacer} bounds. */
final class FanOutAccount {
    private static final int SMALL_AUDIENCE = 8;

    private final Loop loop;
    private long loggedCost;
    private long directCost;
    private long directTurn;
    /** What the last logged message had in common with the others of its run. */
    private long runSignature;

    FanOutAccount(Loop loop) {
        this.loop = loop;
    }

    /** Tells whether the router's present message must wait because the pacer is full, and if so pauses its publisher. */
    boolean holdsBack(Connection publisher, boolean logged) {

        long next = loop.router.deliveries() + (logged ? FanOutPacer.QUEUE_COST * loop.router.queues() : 0);
        return loop.pacer.holdsBack(publisher, loggedCost + (directTurn == loop.turn ? directCost : 0) + next);
    }

    /** The work for a small audience is bounded by the size of a read, and so is not counted. */
    void publishedDirectly(long cost) {
        if (cost > SMALL_AUDIENCE) {
            countDirect(cost);
        }
    }

    private void countDirect(long cost) {
        directCost = (directTurn == loop.turn ? directCost : 0) + cost;
        directTurn = loop.turn;
        loop.pacer.beganDirect(cost);
    }

    /** Queues are paid for once for each run of messages that the state machine will treat alike. */
    void logged(MessageView message, boolean beginsCommand) {
        long queues = loop.router.queues();
        long signature = (loop.router.queuesSerial() * 31 + message.expiresAt()) * 8
                + message.qos() * 2L
                + (message.retain() ? 1 : 0);
        boolean beginsRun = beginsCommand || signature != runSignature;
        runSignature = signature;
        long cost = loop.router.deliveries() + (beginsRun ? FanOutPacer.QUEUE_COST * queues : 0);
        loggedCost += cost;
        loop.pacer.beganLogged(cost);
    }

    void releaseAll() {
        answeredOneOf(1);
    }

    /** Hears that one of so many commands has been answered. */
    void answeredOneOf(int commands) {
        long share = loggedCost / commands;
        loggedCost -= share;
        loop.pacer.finished(share);
    }
}
