package dev.nightjar.cluster.internal.raft;

import dev.nightjar.storage.internal.ReplicaDirectory;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.apache.ratis.server.protocol.TermIndex;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Writes one snapshot at a time in the background, while entries go on being applied. */
final class SnapshotWriter {
    private static final Logger LOG = LoggerFactory.getLogger(SnapshotWriter.class);

    private final ReplicaDirectory directory;
    private final SnapshotDirectory snapshots;
    private final LogSpace space;
    private final Runnable onWritten;
    private final Consumer<Throwable> onFailure;
    private volatile CompletableFuture<?> writing = CompletableFuture.completedFuture(null);

    SnapshotWriter(
            ReplicaDirectory directory,
            SnapshotDirectory snapshots,
            LogSpace space,
            Runnable onWritten,
            Consumer<Throwable> onFailure) {
        this.directory = directory;
        this.snapshots = snapshots;
        this.space = space;
        this.onWritten = onWritten;
        this.onFailure = onFailure;
    }

    /** Begins a snapshot of the store as it is now. While the last is unfinished, this one is left out if the log has room. */
    void begin(TermIndex last) {
        if (writing.isDone() || !space.isPlentiful()) {
            await();
            writing = directory
                    .beginCopyTo(snapshots.pathFor(last))
                    .thenRun(() -> finish(last))
                    .exceptionally(failure -> {
                        onFailure.accept(Objects.requireNonNullElse(failure.getCause(), failure));
                        return null;
                    });
        }
    }

    private void finish(TermIndex last) {
        try {
            snapshots.refresh();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        LOG.debug("The snapshot at index {} has been written", last.getIndex());
        onWritten.run();
    }

    void await() {
        writing.join();
    }
}
