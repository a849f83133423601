package dev.nightjar.cluster.raft;

import dev.nightjar.internal.commitlog.CommitLog;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** Keeps a node from applying entries faster than its loops deliver them, since other nodes' publishers do not wait for those. */
final class Pace {
    private static final long STRETCH_BYTES = 4 << 20;

    /** Loops that have ended never answer. */
    private static final long PATIENCE_SECONDS = 30;

    private final CommitLog.Listener loops;
    private CompletableFuture<?> stretchBefore = CompletableFuture.completedFuture(null);
    private long bytes;

    Pace(CommitLog.Listener loops) {
        this.loops = loops;
    }

    /** Blocks while the loops are more than a stretch behind. */
    void applied(long entryBytes) {
        bytes += entryBytes;
        if (bytes >= STRETCH_BYTES) {
            bytes = 0;
            stretchBefore
                    .completeOnTimeout(null, PATIENCE_SECONDS, TimeUnit.SECONDS)
                    .join();
            stretchBefore = loops.caughtUp();
        }
    }
}
