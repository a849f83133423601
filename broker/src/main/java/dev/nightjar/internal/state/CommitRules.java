package dev.nightjar.internal.state;

/**
 * How work is divided among commits. This decides the positions of messages in queues, so all replicas must agree on it.
 *
 * @param allowanceBytes what each kind of work may spend in one commit
 * @param format the format of the Raft log that is being applied. A log acknowledges messages by position, so an old one
 *     must fill the queues as it did when it was written.
 */
public record CommitRules(long allowanceBytes, int format) {
    public static final int FORMAT = 6;

    private static final long LARGEST_ALLOWANCE_BYTES = 8 << 20;
    private static final int WILLS_PER_COMMIT = 128;

    public static CommitRules forHeap(long heapBytes) {
        return new CommitRules(Math.min(LARGEST_ALLOWANCE_BYTES, heapBytes / 64), FORMAT);
    }

    /** Format 1 had no budget, so this one divides only commits that would nearly exhaust the heap. */
    public static CommitRules ofFormat1(long heapBytes) {
        return new CommitRules(heapBytes / 3, 1);
    }

    public boolean format1() {
        return format == 1;
    }

    /** Tells whether every replica loads its state again at a snapshot, and stores connections only then. */
    public boolean reloadsAtSnapshots() {
        return format < 5;
    }

    /** Tells whether there is a registry and there are presence messages, and a user can claim the client id that is its name. */
    public boolean managesFleets() {
        return managesFleets(format);
    }

    public static boolean managesFleets(int format) {
        return format >= 6;
    }

    /** Returns the minimum charge for a will. Its transient subscribers are not known here, and may be many. */
    long willBytes() {
        return format1() ? 0 : allowanceBytes / WILLS_PER_COMMIT;
    }
}
