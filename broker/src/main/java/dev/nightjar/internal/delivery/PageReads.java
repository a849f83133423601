package dev.nightjar.internal.delivery;

import dev.nightjar.mqtt.io.MemoryBudget;
import java.util.ArrayDeque;
import java.util.function.BooleanSupplier;

/** Lets only a few of a loop's sessions read from the store at once, so that many that reconnect together need little memory. */
public final class PageReads {
    private static final int AT_ONCE = 16;

    private final MemoryBudget memory;
    private final ArrayDeque<BooleanSupplier> waiting = new ArrayDeque<>();
    private int running;

    public PageReads(MemoryBudget memory) {
        this.memory = memory;
    }

    /** Gives the read its turn. It returns false if it is no longer wanted. */
    void request(BooleanSupplier read) {
        waiting.add(read);
        startNext();
    }

    public void finished() {
        running--;
        startNext();
    }

    public void reset() {
        running = 0;
        waiting.clear();
    }

    private void startNext() {
        while (!waiting.isEmpty() && running < (memory.isTight() ? 1 : AT_ONCE)) {
            running += waiting.remove().getAsBoolean() ? 1 : 0;
        }
    }
}
