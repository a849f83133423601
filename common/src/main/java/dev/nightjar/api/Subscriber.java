package dev.nightjar.api;

import java.util.concurrent.CompletableFuture;

/** An in-process subscription. */
public interface Subscriber extends AutoCloseable {
    /**
     * Completes when no more messages will come: normally after {@link #close()} or the broker's, and with a {@link
     * RefusedException} if the broker ended it, as it does when the handler falls too far behind.
     */
    CompletableFuture<Void> ended();

    @Override
    void close();
}
