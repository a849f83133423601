package dev.nightjar.storage.internal.journal;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;

/**
 * Runs writes and syncs one after the other. Slow ones run on a thread of their own, so that the caller can prepare the next
 * record while the disk works. After a failure nothing more runs.
 */
final class IoQueue {

    private final Executor background;
    private CompletableFuture<Void> last = CompletableFuture.completedFuture(null);

    IoQueue(Executor background) {
        this.background = background;
    }

    /** Runs a quick operation at once unless others wait, since handing it over would take longer. */
    CompletableFuture<Void> add(IoTask operation, boolean isQuick) throws IOException {
        Runnable task = () -> {
            try {
                operation.run();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        };
        last = isQuick && last.isDone() ? last.thenRun(task) : last.thenRunAsync(task, background);
        if (last.isDone()) {
            await(last);
        }
        return last;
    }

    static void await(CompletableFuture<Void> operation) throws IOException {
        try {
            operation.join();
        } catch (CompletionException e) {
            if (e.getCause() instanceof UncheckedIOException failure) {
                throw requireNonNull(failure.getCause());
            }
            throw e;
        }
    }

    /** Waits until nothing runs, and forgets any failure. */
    void reset() {
        last.exceptionally(failure -> null).join();
        last = CompletableFuture.completedFuture(null);
    }
}
