package dev.nightjar.api;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;

/**
 * The application's own connection for publishing and for requests. No method blocks, so the caller must bound what it has under
 * way. Results complete on the executor that it was made with. Callers may share it: slow subscribers delay only the results of
 * their own messages.
 */
public interface Sender extends AutoCloseable {
    /**
     * Publishes messages in order. If one is not valid, none is published.
     *
     * @return for each message what a client's PUBACK would say, also at QoS 0: success, no matching subscribers or quota
     *     exceeded. Fails with a {@link RefusedException} if the broker cannot tell.
     * @throws InvalidMessageException if a topic or a property is not valid, or a message is too large
     */
    CompletableFuture<List<ReasonCode>> publish(List<Message> messages);

    /**
     * Publishes a message with a Response Topic and Correlation Data that only this call knows, and gathers replies until
     * there are so many or the time is up. Unless the message has an expiry, it expires with the call.
     *
     * @return at least one reply. Fails with a {@link TimeoutException} if none came, and at once with a {@link
     *     RefusedException} if nobody subscribes.
     */
    CompletableFuture<List<Response>> request(Message message, int replies, Duration timeout);

    /**
     * Like {@link #request(Message, int, Duration)}, for a device that answers on a fixed topic. The replies are the messages with
     * the request's key that are published there from now on, and never an older retained one.
     *
     * @throws IllegalArgumentException if the topic is not valid, begins with {@code $} or is the request's own, or the request has no key
     */
    CompletableFuture<List<Response>> request(Message message, ReplyTopic replyTopic, int replies, Duration timeout);

    /** Ends its connection after the messages so far, and fails the requests that await replies. Closing the broker does so too. */
    @Override
    void close();
}
