package dev.nightjar.internal.session;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Something that publishers wait for. It fires once, from any thread, and wakes them in the order they came. */
final class Signal {
    private @Nullable List<Runnable> waiters = new ArrayList<>();

    void then(Runnable waiter) {
        synchronized (this) {
            if (waiters != null) {
                waiters.add(waiter);
                return;
            }
        }
        waiter.run();
    }

    void fire() {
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
