package dev.nightjar.cluster.internal.raft;

import dev.nightjar.internal.commitlog.CommitLog;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** Keeps a node from applying entries faster than its event loops deliver them. Other nodes' publishers do not wait for it. */
final class ApplyThrottle {
    private static final long WINDOW_BYTES = 4 << 20;

    /** Event loops that have stopped never answer. */
    private static final long TIMEOUT_SECONDS = 30;

    private final CommitLog.Listener loops;
    private CompletableFuture<?> previousWindow = CompletableFuture.completedFuture(null);
    private long bytes;

    ApplyThrottle(CommitLog.Listener loops) {
        this.loops = loops;
    }

    /** Blocks while the event loops are more than one window behind. */
    void applied(long entryBytes) {
        bytes += entryBytes;
        if (bytes >= WINDOW_BYTES) {
            bytes = 0;
            previousWindow
                    .completeOnTimeout(null, TIMEOUT_SECONDS, TimeUnit.SECONDS)
                    .join();
            previousWindow = loops.caughtUp();
        }
    }
}
