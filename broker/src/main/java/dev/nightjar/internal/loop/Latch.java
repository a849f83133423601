package dev.nightjar.internal.loop;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Something that paused connections wait for. It opens once, from any thread, and wakes them in the order in which they came. */
public final class Latch {
    private @Nullable List<Runnable> waiters = new ArrayList<>();

    void whenOpen(Runnable waiter) {
        synchronized (this) {
            if (waiters != null) {
                waiters.add(waiter);
                return;
            }
        }
        waiter.run();
    }

    public void open() {
        List<Runnable> woken;
        synchronized (this) {
            woken = waiters;
            waiters = null;
        }
        if (woken != null) {
            woken.forEach(Runnable::run);
        }
    }
}
