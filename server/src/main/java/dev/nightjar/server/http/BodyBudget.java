package dev.nightjar.server.http;

import java.util.concurrent.atomic.AtomicLong;

/** Bounds one request's body, and those of all requests that have not been answered. */
public final class BodyBudget {
    private static final long STRANGER_BYTES = 1024;
    private static final long FREE_BYTES = 8192;

    private final long largestBytes;
    private final long totalBytes;
    private final AtomicLong heldBytes = new AtomicLong();

    private BodyBudget(long largestBytes, long totalBytes) {
        this.largestBytes = largestBytes;
        this.totalBytes = totalBytes;
    }

    /** A body may be twice the largest packet, which leaves room for base64 and escapes. */
    public static BodyBudget of(long packetBytes, long heapBytes) {
        long largest = Math.min(Math.max(2 * packetBytes, 1 << 20), heapBytes / 12);
        return new BodyBudget(largest, Math.max(largest, heapBytes / 32));
    }

    /** Callers without a key must not use up what the others need. */
    static BodyBudget forStrangers() {
        return new BodyBudget(STRANGER_BYTES, STRANGER_BYTES);
    }

    void checkSize(long bytes) {
        if (bytes > largestBytes) {
            throw new Problem(413, "PAYLOAD_TOO_LARGE", "the body exceeds the limit of " + largestBytes + " bytes");
        }
    }

    /** Grows a body, whose size must be given back even if this throws. Small ones are bounded by the number of connections. */
    void grow(long from, long to) {
        if (to > FREE_BYTES && heldBytes.addAndGet(to - Math.max(from, FREE_BYTES)) > totalBytes) {
            throw Problem.unavailable("too many large requests are under way; try again");
        }
    }

    void giveBack(long bytes) {
        if (bytes > FREE_BYTES) {
            heldBytes.addAndGet(FREE_BYTES - bytes);
        }
    }
}
