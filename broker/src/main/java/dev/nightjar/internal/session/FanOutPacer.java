package dev.nightjar.internal.session;

import java.util.ArrayDeque;

/**
 * Bounds the work that one loop's publishers have under way, which is messages times subscribers. Past the bound, those that
 * cause much of it take turns, so that no turn of a loop and no commit is long and everyone else is still answered.
 */
final class FanOutPacer {
    /** Work is counted in deliveries. Adding a run to a stored queue costs about this many. */
    static final int QUEUE_COST = 16;

    private static final long LIMIT = 1 << 20;
    /** A publisher with less than this under way never waits. */
    private static final long SMALL = 1024;

    private final Loop loop;
    private final ArrayDeque<Signal> waiting = new ArrayDeque<>();
    private long underWay;
    /** The part of that which bypassed the commit log, and for which the loops have not been asked yet. */
    private long direct;

    private boolean waking;

    FanOutPacer(Loop loop) {
        this.loop = loop;
    }

    boolean isFull() {
        return underWay >= LIMIT;
    }

    /** Tells whether a publisher must wait before it has so much under way, and if so pauses it. */
    boolean holdsBack(Connection publisher, long cost) {
        if (cost <= SMALL) {
            return false;
        }
        var turn = new Signal();
        waiting.add(turn);
        return publisher.waitFor(turn);
    }

    void beganDirect(long cost) {
        underWay += cost;
        direct += cost;
    }

    /** Counts work that ends when the commit log answers. */
    void beganLogged(long cost) {
        underWay += cost;
    }

    void finished(long cost) {
        underWay -= cost;
        if (!waking && !waiting.isEmpty() && !isFull()) {
            waking = true;
            loop.postAfterIo(this::wakeNext);
        }
    }

    /** Direct work is done once every loop has handled what this one sent it. */
    void endTurn() {
        long sent = direct;
        if (sent >= LIMIT / 4) {
            direct = 0;
            loop.afterAllLoops(() -> finished(sent));
        }
    }

    private void wakeNext() {
        waking = !waiting.isEmpty() && !isFull();
        if (waking) {
            waiting.remove().fire();
            loop.post(this::wakeNext); // Behind the task in which that publisher goes on.
        }
    }
}
