package dev.nightjar.cluster.internal.replica;

import dev.nightjar.internal.state.Command;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Decides how long commands wait for others to share an entry with, since an entry costs much whatever its size. Clients
 * that have just been answered usually ask again at once, so the next entry waits a moment for them. Otherwise they would
 * miss it, and each of their requests would take two rounds. Acknowledgements that nothing waits for never hurry an entry.
 */
final class Batching {
    private final long longestWaitNanos;
    private final AtomicLong waitingCommands = new AtomicLong();
    private long expectedCommands;
    private long expectedUntilNanos;
    private long madeAtNanos;

    /** With a wait of zero, every command is due at once. */
    Batching(Duration longestWait, long nowNanos) {
        longestWaitNanos = longestWait.toNanos();
        expectedUntilNanos = nowNanos;
        madeAtNanos = nowNanos;
    }

    /** Counts the commands that somebody waits for. */
    static int countUrgent(List<Command> commands) {
        int count = 0;
        for (Command command : commands) {
            count += command instanceof Command.Acknowledge acknowledge && !acknowledge.urgent() ? 0 : 1;
        }
        return count;
    }

    /** Notes urgent commands that begin to wait or, if negative, that no longer do. Any thread may call this. */
    void addWaiting(int commands) {
        waitingCommands.addAndGet(commands);
    }

    void onEntryMade(long nowNanos) {
        madeAtNanos = nowNanos;
        expectedUntilNanos = nowNanos;
    }

    void onEntryApplied(int urgentCommands, long entryMadeAtNanos, long nowNanos) {
        expectedCommands = waitingCommands.get() + urgentCommands - urgentCommands / 8;
        expectedUntilNanos = nowNanos + Math.min(longestWaitNanos, (nowNanos - entryMadeAtNanos) / 2);
    }

    /** Returns how long the commands that are there must still wait. */
    long waitNanos(long nowNanos) {
        long waiting = waitingCommands.get();
        long until = waiting == 0
                ? madeAtNanos + longestWaitNanos
                : waiting < expectedCommands ? expectedUntilNanos : nowNanos;
        return Math.max(0, until - nowNanos);
    }
}
