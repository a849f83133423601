package dev.nightjar.state;

/**
 * How work is divided among commits. That decides the places of messages in queues, so all replicas must follow the same rules.
 *
 * @param allowanceBytes what each kind of work may spend in one commit
 * @param format1 whether a cluster's log in format 1 is being replayed. It acknowledges messages by their places, so runs are
 *     then formed and stored as they were when it was written.
 */
public record CommitRules(long allowanceBytes, boolean format1) {
    private static final long LARGEST_ALLOWANCE_BYTES = 8 << 20;
    private static final int WILLS_PER_COMMIT = 128;

    public static CommitRules forHeap(long heapBytes) {
        return new CommitRules(Math.min(LARGEST_ALLOWANCE_BYTES, heapBytes / 64), false);
    }

    /** Format 1 had no budget. This one divides only commits that came close to exhausting the heap. */
    public static CommitRules ofFormat1(long heapBytes) {
        return new CommitRules(heapBytes / 3, true);
    }

    /** Returns the least that a will costs. Its transient subscribers are not known here, and may be many. */
    long willBytes() {
        return format1 ? 0 : allowanceBytes / WILLS_PER_COMMIT;
    }
}
