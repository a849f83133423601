package dev.nightjar.server.http;

import java.util.concurrent.atomic.AtomicLong;

/**
 * Limits all memory that HTTP holds for connections, requests and responses. Large requests are refused before the
 * limit is reached, so that small calls and health checks still get through.
 */
final class HttpBudget {
    private final long limitBytes;
    private final long maxBodyBytes;
    private final AtomicLong heldBytes = new AtomicLong();

    /** A body may be twice the largest packet, which leaves room for base64 and escapes. */
    HttpBudget(long packetBytes, long heapBytes) {
        limitBytes = heapBytes / 4;
        maxBodyBytes = Math.min(Math.max(2 * packetBytes, 1 << 20), heapBytes / 12);
    }

    long maxBodyBytes() {
        return maxBodyBytes;
    }

    /** Returns the size of the largest list that can be built while nothing else is held. */
    long maxListBytes() {
        return limitBytes / 4;
    }

    void add(long bytes) {
        heldBytes.addAndGet(bytes);
    }

    /** Above half, not counting the given bytes, no more calls may wait and idle connections are closed. */
    boolean isHalfUsed(long uncountedBytes) {
        return heldBytes.get() - uncountedBytes > limitBytes / 2;
    }

    /** Tells whether large bodies and lists must be refused. */
    boolean isNearlyExhausted() {
        return heldBytes.get() > limitBytes / 8 * 7;
    }

    boolean isExhausted() {
        return heldBytes.get() > limitBytes;
    }
}
