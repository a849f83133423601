package dev.nightjar.internal.state;

/**
 * The limits that the state machine enforces.
 *
 * @param queuedPerSession the most messages in a durable session's queue, or 0 for no limit
 * @param transientBytes the heap for the queues of transient sessions and of their shared groups
 * @param maxExpirySeconds the longest that a client's session outlives its connection, or 0 for no limit
 */
public record StateLimits(
        long sessions, long queuedPerSession, long transientBytes, long maxExpirySeconds, CommitRules commits) {
    /** A broker allows one session for so many bytes of its heap. */
    public static final long HEAP_BYTES_PER_SESSION = 1024;

    /** Returns the size of the heap that these limits are for. */
    public long heapBytes() {
        return Math.min(sessions, Integer.MAX_VALUE) * HEAP_BYTES_PER_SESSION;
    }
}
