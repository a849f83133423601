package dev.nightjar.cluster.internal.replica;

import java.time.Duration;

/**
 * Decides how long commands wait for others to share an entry with, since an entry costs much whatever its size. Clients
 * that have just been answered usually ask again at once, so the next entry waits a moment for them. Otherwise they would
 * miss it, and each of their requests would take two rounds. Acknowledgements that nothing waits for never hurry an entry.
 */
final class Batching {
    private final long longestWaitNanos;
    private final Submissions submissions;
    private long expectedCommands;
    private long expectedUntilNanos;
    private long madeAtNanos;

    /** With a wait of zero, every command is due at once. */
    Batching(Submissions submissions, Duration longestWait, long nowNanos) {
        this.submissions = submissions;
        longestWaitNanos = longestWait.toNanos();
        expectedUntilNanos = nowNanos;
        madeAtNanos = nowNanos;
    }

    void onEntryMade(long nowNanos) {
        madeAtNanos = nowNanos;
        expectedUntilNanos = nowNanos;
    }

    void onEntryApplied(int urgentCommands, long entryMadeAtNanos, long nowNanos) {
        expectedCommands = submissions.urgentCommands() + urgentCommands - urgentCommands / 8;
        expectedUntilNanos = nowNanos + Math.min(longestWaitNanos, (nowNanos - entryMadeAtNanos) / 2);
    }

    /** Returns how long the commands that are there must still wait. */
    long waitNanos(long nowNanos) {
        long waiting = submissions.urgentCommands();
        long until = waiting == 0
                ? madeAtNanos + longestWaitNanos
                : waiting < expectedCommands ? expectedUntilNanos : nowNanos;
        return Math.max(0, until - nowNanos);
    }
}
