package dev.nightjar.internal.publish;

import dev.nightjar.internal.loop.Connection;
import dev.nightjar.internal.loop.EventLoop;
import dev.nightjar.internal.loop.Latch;
import dev.nightjar.internal.loop.LoopGroup;
import java.util.ArrayDeque;

/**
 * Bounds the work that one loop's publishers have under way, which is messages times subscribers. Past the bound, those that cause
 * much of it take turns. So no turn of a loop and no commit takes long, and other clients are still answered.
 */
public final class FanOutLimiter {
    /** Work is counted in deliveries. */
    private static final long LIMIT = 1 << 20;

    /** A publisher with less work under way never waits. */
    private static final long NEGLIGIBLE = 1024;

    private final EventLoop loop;
    private final LoopGroup allLoops;
    private final ArrayDeque<Latch> waiting = new ArrayDeque<>();
    private long underWay;

    /** The part of that which bypassed the commit log, and which nothing waits for yet. */
    private long direct;

    private boolean waking;

    public FanOutLimiter(EventLoop loop, LoopGroup allLoops) {
        this.loop = loop;
        this.allLoops = allLoops;
    }

    boolean isFull() {
        return underWay >= LIMIT;
    }

    /** Tells whether a publisher must wait before it has so much work under way, and if so pauses it. */
    boolean holdsBack(Connection publisher, long cost) {
        if (cost <= NEGLIGIBLE) {
            return false;
        }
        var turn = new Latch();
        waiting.add(turn);
        return publisher.waitFor(turn);
    }

    void addDirect(long cost) {
        underWay += cost;
        direct += cost;
    }

    /** Counts work that ends when the commit log answers. */
    void addLogged(long cost) {
        underWay += cost;
    }

    void finished(long cost) {
        underWay -= cost;
        if (!waking && !waiting.isEmpty() && !isFull()) {
            waking = true;
            loop.executeAfterIo(this::wakeNext);
        }
    }

    /** Direct work is finished once every loop has handled what this one sent it. */
    public void endTurn() {
        long sent = direct;
        if (sent >= LIMIT / 4) {
            direct = 0;
            allLoops.afterAll(loop, () -> finished(sent));
        }
    }

    private void wakeNext() {
        waking = !waiting.isEmpty() && !isFull();
        if (waking) {
            waiting.remove().open();
            loop.execute(this::wakeNext); // It runs after the task in which that publisher resumes.
        }
    }
}
