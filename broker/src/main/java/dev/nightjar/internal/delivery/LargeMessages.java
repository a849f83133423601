package dev.nightjar.internal.delivery;

import dev.nightjar.mqtt.io.MemoryBudget;
import java.util.ArrayDeque;
import java.util.function.BooleanSupplier;

/**
 * Decides when a session may take a large message from its queue into memory. Once its first byte is sent, the message must be
 * kept. Many sessions that fetched one at the same time would exhaust the memory and be disconnected, so they wait in line.
 */
public final class LargeMessages {
    private static final int LARGE_BYTES = 256 << 10;
    private static final long LOOK_EVERY_MILLIS = 500;
    private static final long PATIENCE_MILLIS = 10_000;

    /** A session's request. The read returns false if it is no longer wanted. */
    private record Waiting(int bytes, BooleanSupplier read) {}

    private final MemoryBudget memory;
    private final BooleanSupplier anyoneIsStuck;
    private final ArrayDeque<Waiting> line = new ArrayDeque<>();
    private boolean reading;
    private long movedAtMillis;
    private long lookedAtMillis;

    public LargeMessages(MemoryBudget memory, BooleanSupplier anyoneIsStuck) {
        this.memory = memory;
        this.anyoneIsStuck = anyoneIsStuck;
    }

    boolean mayKeep(byte[] records) {
        return records.length < LARGE_BYTES
                || memory.isHeld(records)
                || (line.isEmpty() && !reading && memory.hasRoomFor(records.length));
    }

    /** Gives a read its turn once there is room. Whatever that one brings may be kept. */
    void await(int bytes, long steadyMillis, BooleanSupplier read) {
        movedAtMillis = line.isEmpty() ? steadyMillis : movedAtMillis;
        line.add(new Waiting(bytes, read));
    }

    /** Called when the read that had its turn is over. */
    void finished() {
        reading = false;
    }

    public void endTurn(long steadyMillis) {
        while (!reading && !line.isEmpty() && (memory.hasRoomFor(line.element().bytes) || isBlocked(steadyMillis))) {
            movedAtMillis = steadyMillis;
            reading = line.remove().read.getAsBoolean();
        }
    }

    /** Memory that will not be freed soon must not stop the line. Reading on exhausts the budget, which then disconnects the stuck clients. */
    private boolean isBlocked(long steadyMillis) {
        if (steadyMillis - lookedAtMillis < LOOK_EVERY_MILLIS && lookedAtMillis != 0) {
            return false;
        }
        lookedAtMillis = steadyMillis;
        return steadyMillis - movedAtMillis >= PATIENCE_MILLIS || anyoneIsStuck.getAsBoolean();
    }
}
