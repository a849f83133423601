package dev.nightjar.internal.loop;

import dev.nightjar.internal.time.BrokerClock;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntConsumer;

/** The event loops of one broker. What is posted to several of them reaches all in the same order. */
public final class LoopGroup {
    private final List<EventLoop> loops;

    public LoopGroup(List<LoopExecutor> executors, BrokerClock clock) {
        loops = executors.stream()
                .map(executor -> new EventLoop(executor, clock))
                .toList();
    }

    public int size() {
        return loops.size();
    }

    public EventLoop get(int number) {
        return loops.get(number);
    }

    /** Returns what completes once every loop has handled the tasks that it has been given so far. */
    public CompletableFuture<Void> caughtUp() {
        return CompletableFuture.allOf(loops.stream()
                .map(loop -> CompletableFuture.runAsync(() -> {}, loop))
                .toArray(CompletableFuture<?>[]::new));
    }

    /** Runs a task on one loop, once all have caught up. */
    @SuppressWarnings("FutureReturnValueIgnored") // Posting a task cannot fail.
    public void afterAll(EventLoop loop, Runnable task) {
        caughtUp().thenRun(() -> loop.execute(task));
    }

    /** Runs a task on each loop whose bit is set, with the loop's number. When all are done, the bytes leave the gate. */
    public void post(long loopBits, ByteGate gate, long bytes, IntConsumer task) {
        long targets = loopBits & (-1L >>> (Long.SIZE - loops.size()));
        if (targets == 0) {
            gate.leave(bytes);
            return;
        }
        var remaining = new AtomicInteger(Long.bitCount(targets));
        // Without the lock, a publisher could learn of a commit and send a later message that reaches another loop
        // first.
        synchronized (this) {
            for (long rest = targets; rest != 0; rest &= rest - 1) {
                int number = Long.numberOfTrailingZeros(rest);
                loops.get(number).execute(() -> {
                    try {
                        task.accept(number);
                    } finally {
                        if (remaining.decrementAndGet() == 0) {
                            gate.leave(bytes);
                        }
                    }
                });
            }
        }
    }
}
