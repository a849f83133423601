package dev.nightjar.cli.bench;

import dev.nightjar.api.NightjarException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Lets the command's thread wait for clients to connect and disconnect, and remembers the first failure. */
final class ConnectionTracker {
    static final long TIMEOUT_SECONDS = 30;
    private static final int CONNECTING_AT_ONCE = 50;

    private final Semaphore connecting = new Semaphore(CONNECTING_AT_ONCE);
    private final Semaphore ended = new Semaphore(0);
    private volatile @Nullable String failure;

    void onReady() {
        connecting.release();
    }

    void onEnd(@Nullable String why) {
        if (why != null && failure == null) {
            failure = why;
            connecting.release(CONNECTING_AT_ONCE);
        }
        ended.release();
    }

    /** Waits until so many more clients may begin to connect. */
    void acquire(int count) throws InterruptedException {
        boolean answered = connecting.tryAcquire(count, TIMEOUT_SECONDS, TimeUnit.SECONDS);
        throwIfFailed();
        if (!answered) {
            throw new NightjarException("the broker did not answer within " + TIMEOUT_SECONDS + " s");
        }
    }

    void awaitAllReady() throws InterruptedException {
        acquire(CONNECTING_AT_ONCE);
        connecting.release(CONNECTING_AT_ONCE);
    }

    void awaitEnded(int count) throws InterruptedException {
        if (!ended.tryAcquire(count, TIMEOUT_SECONDS, TimeUnit.SECONDS)) {
            throw new NightjarException("the broker did not close the connections in time");
        }
    }

    void throwIfFailed() {
        String why = failure;
        if (why != null) {
            throw new NightjarException(why);
        }
    }
}
