package dev.nightjar;

import io.netty.util.concurrent.FastThreadLocalThread;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinWorkerThread;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/** Makes one broker's threads and remembers them, so that closing can wait for the last. */
final class Threads {
    private static final long EXIT_MILLIS = 5000;
    private static final long IDLE_SECONDS = 30;

    private final Set<Thread> alive = ConcurrentHashMap.newKeySet();

    ThreadFactory named(String role) {
        var count = new AtomicInteger();
        return task -> {
            Thread thread = new FastThreadLocalThread(task, "nightjar-" + role + "-" + count.incrementAndGet());
            thread.setDaemon(false);
            return remembered(thread);
        };
    }

    /** Returns a pool whose threads come as they are needed and go when idle. */
    ExecutorService pool(String role, int mostThreads) {
        var pool = new ThreadPoolExecutor(
                mostThreads, mostThreads, IDLE_SECONDS, TimeUnit.SECONDS, new LinkedBlockingQueue<>(), named(role));
        pool.allowCoreThreadTimeOut(true);
        return pool;
    }

    /** Rejects a task while so many are unfinished. A pool's own bound would also count those that an idle thread is about to take. */
    static Executor bounded(Executor pool, long mostTasks) {
        var room = new Semaphore((int) Math.min(mostTasks, Integer.MAX_VALUE));
        return task -> {
            if (!room.tryAcquire()) {
                throw new RejectedExecutionException();
            }
            pool.execute(() -> {
                try {
                    task.run();
                } finally {
                    room.release();
                }
            });
        };
    }

    /** Returns a timer that forgets cancelled tasks, and has no thread while it has no task. */
    ScheduledExecutorService timer(String role) {
        var timer = new ScheduledThreadPoolExecutor(1, named(role));
        timer.setRemoveOnCancelPolicy(true);
        timer.setKeepAliveTime(IDLE_SECONDS, TimeUnit.SECONDS);
        timer.allowCoreThreadTimeOut(true);
        return timer;
    }

    /** Returns a pool for completing futures. If a callback waits for another future, it starts a thread in its place. */
    ForkJoinPool callbackPool() {
        return new ForkJoinPool(
                1,
                pool -> {
                    ForkJoinWorkerThread thread = ForkJoinPool.defaultForkJoinWorkerThreadFactory.newThread(pool);
                    thread.setName("nightjar-callback");
                    return remembered(thread);
                },
                null,
                true);
    }

    private <T extends Thread> T remembered(T thread) {
        alive.removeIf(old -> old.getState() == Thread.State.TERMINATED);
        alive.add(thread);
        return thread;
    }

    /** Waits for the threads to end, and interrupts a handler or authenticator that does not return. */
    void awaitExit() {
        long deadline = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(EXIT_MILLIS);
        try {
            for (Thread thread : alive) {
                if (thread != Thread.currentThread()) {
                    TimeUnit.NANOSECONDS.timedJoin(thread, deadline - System.nanoTime());
                    thread.interrupt();
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
