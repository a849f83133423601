package dev.nightjar.mqtt.io;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;

/** One event loop's pool of byte arrays. Connections borrow them while they have bytes in hand, so idle ones hold none. */
public final class BufferPool {
    private static final int SMALLEST = 64;
    private static final int LARGEST = 2 << 20;

    private final TrafficCounters traffic = new TrafficCounters();

    private final MemoryBudget memory;
    private final List<ArrayDeque<byte[]>> free = new ArrayList<>();
    private long freeBytes;

    public BufferPool(MemoryBudget memory) {
        this.memory = memory;
        for (int size = SMALLEST; size <= LARGEST; size *= 2) {
            free.add(new ArrayDeque<>());
        }
    }

    /** Returns an array of at least the given size that begins with the contents of an old one, which it takes back. */
    byte[] exchange(byte[] old, int oldLength, int size) {
        byte[] array = size > LARGEST ? null : free.get(sizeClass(size)).pollLast();
        if (array == null) {
            array = new byte[size > LARGEST ? size : SMALLEST << sizeClass(size)];
        } else {
            freeBytes -= array.length;
        }
        memory.add(array.length);
        if (old.length > 0) {
            System.arraycopy(old, 0, array, 0, oldLength);
            giveBack(old);
        }
        return array;
    }

    void giveBack(byte[] array) {
        memory.add(-array.length);
        if (array.length > 0 && array.length <= LARGEST && freeBytes < gatherLimit()) {
            free.get(sizeClass(array.length)).addLast(array);
            freeBytes += array.length;
        }
    }

    /** Returns how much output one turn may gather before it is written out early. */
    public long gatherLimit() {
        return Math.min(16 << 20, memory.fairShare() / 4);
    }

    private static int sizeClass(int size) {
        return Integer.numberOfLeadingZeros(SMALLEST - 1) - Integer.numberOfLeadingZeros(Math.max(size, SMALLEST) - 1);
    }

    public TrafficCounters traffic() {
        return traffic;
    }

    public MemoryBudget memory() {
        return memory;
    }
}
