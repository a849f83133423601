package dev.nightjar.internal.session;

import dev.nightjar.mqtt.io.MemoryBudget;
import java.util.ArrayDeque;
import java.util.function.BooleanSupplier;

/** Lets only a few of a loop's sessions read from the store at once, so that a crowd returning needs little memory. */
final class PageReads {
    private static final int AT_ONCE = 16;

    private final MemoryBudget memory;
    private final ArrayDeque<BooleanSupplier> waiting = new ArrayDeque<>();
    private int running;

    PageReads(MemoryBudget memory) {
        this.memory = memory;
    }

    /** Gives the read its turn. It returns false if it is no longer wanted. */
    void request(BooleanSupplier read) {
        waiting.add(read);
        startNext();
    }

    void finished() {
        running--;
        startNext();
    }

    void reset() {
        running = 0;
        waiting.clear();
    }

    private void startNext() {
        while (!waiting.isEmpty() && running < (memory.isTight() ? 1 : AT_ONCE)) {
            running += waiting.remove().getAsBoolean() ? 1 : 0;
        }
    }
}
