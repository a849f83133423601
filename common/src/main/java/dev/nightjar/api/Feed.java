package dev.nightjar.api;

import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A stored queue of the messages that match some filters, which the application consumes at its own pace, in order and at least
 * once. It holds messages of every QoS. One thread uses it.
 */
public interface Feed extends AutoCloseable {
    /**
     * As a feed's filter, brings a message for each client that connects or disconnects. Its user properties are {@code event},
     * {@code sequence}, {@code address}, {@code port} and, for a disconnection, {@code reason} and {@code by}.
     */
    String CLIENT_EVENTS = "$SYS/broker/clients/events";

    /**
     * One message, with its publisher.
     *
     * @param id stays the same however often the entry is taken
     * @param time when the broker took the message
     */
    record Entry(
            String id,
            Instant time,
            String clientId,
            @Nullable String identity,
            Map<String, String> attributes,
            Message message) {}

    /**
     * Waits for the oldest entries that have not been acknowledged. Returns none once the feed is stopped.
     *
     * @param mostBytes bounds all but the first entry
     */
    List<Entry> peek(int most, long mostBytes) throws InterruptedException;

    /** Removes from the queue the oldest of the entries that {@link #peek} last returned. */
    void acknowledge(int count);

    /** Makes {@link #peek} return nothing from now on. Entries can still be acknowledged. Any thread may call it. */
    void stop();

    /** Leaves what is not acknowledged in the queue. Any thread may call it. */
    @Override
    void close();
}
