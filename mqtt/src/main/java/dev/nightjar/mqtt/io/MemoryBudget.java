package dev.nightjar.mqtt.io;

import static java.util.Objects.requireNonNull;

import java.util.IdentityHashMap;
import java.util.concurrent.atomic.AtomicLong;

/** One event loop's part of the broker-wide budget for what connections hold: backlogs and unfinished packets. */
public final class MemoryBudget {
    private static final int REPORT_BYTES = 64 << 10;
    /** Smaller arrays are charged to each holder, which is cheaper than finding out who shares them. */
    private static final int SHARED_BYTES = 1024;

    private final AtomicLong total;
    private final long budget;
    private final long fairShare;
    private final IdentityHashMap<byte[], int[]> holders = new IdentityHashMap<>();
    private long own;
    private long reported;
    private long input;

    public MemoryBudget(AtomicLong total, long budget, int loops) {
        this.total = total;
        this.budget = budget;
        fairShare = budget / loops;
    }

    public void add(long bytes) {
        own += bytes;
        if (Math.abs(own - reported) >= REPORT_BYTES) {
            total.addAndGet(own - reported);
            reported = own;
        }
    }

    /** Charges for an array once, however many hold it. */
    public void hold(byte[] array) {
        if (array.length < SHARED_BYTES || holders.computeIfAbsent(array, _ -> new int[1])[0]++ == 0) {
            add(array.length);
        }
    }

    public void release(byte[] array) {
        if (array.length < SHARED_BYTES) {
            add(-array.length);
        } else if (--requireNonNull(holders.get(array))[0] == 0) {
            holders.remove(array);
            add(-array.length);
        }
    }

    public boolean isHeld(byte[] array) {
        return holders.containsKey(array);
    }

    /** Tells whether so much more can be held without coming close to exhaustion, or this loop holds next to nothing. */
    public boolean hasRoomFor(long bytes) {
        return own <= fairShare / 8 || total.get() + bytes <= budget / 8 * 6;
    }

    void addInput(long bytes) {
        input += bytes;
    }

    /** Tells whether so many packets are waiting that connections should read little. */
    public boolean hasMuchInput() {
        return input > fairShare / 8;
    }

    /** Tells whether it is time to slow publishers and stop caching. */
    public boolean isTight() {
        return isOver(4);
    }

    /** Tells whether connections must give memory back. */
    public boolean isExhausted() {
        return isOver(8);
    }

    /** Tells whether enough has been freed after it was exhausted. */
    public boolean isRelieved() {
        return !isOver(7);
    }

    /** A loop may exceed its share while the others leave theirs unused. */
    private boolean isOver(int eighths) {
        return own > fairShare / 8 * eighths && total.get() > budget / 8 * eighths;
    }

    public long fairShare() {
        return fairShare;
    }

    public long used() {
        return own;
    }
}
