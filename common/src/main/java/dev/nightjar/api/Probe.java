package dev.nightjar.api;

import java.util.List;
import java.util.concurrent.CompletableFuture;

/** A client for trying things out. It keeps only a sample of a flood, so it never slows a publisher. No method blocks. */
public interface Probe extends AutoCloseable {
    /** A message as it arrived, with up to 64 KiB of its payload. */
    record Arrival(Message message, int payloadBytes, List<Integer> identifiers, long atMillis) {}

    /** What came since the last call, and whether more did. */
    record Catch(List<Arrival> arrivals, boolean skipped) {}

    /**
     * Adds or replaces a subscription.
     *
     * @param identifier 0 for none
     * @throws IllegalArgumentException if the filter or an option is not valid
     */
    CompletableFuture<Void> subscribe(
            String filter, int qos, boolean noLocal, boolean retainAsPublished, int retainHandling, int identifier);

    /** Removes a subscription, if the probe has it. */
    void unsubscribe(String filter);

    /** Publishes as the same client, so that No Local applies. */
    Sender sender();

    /** Throws {@link RefusedException} if the broker has ended the connection. */
    Catch take();

    @Override
    void close();
}
