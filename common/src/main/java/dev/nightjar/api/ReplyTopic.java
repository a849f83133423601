package dev.nightjar.api;

import java.util.Optional;
import java.util.function.Function;

/**
 * The topic on which a device without MQTT 5 answers requests.
 *
 * @param key finds what ties a reply to its request, such as a field of the payload, or nothing if a message has none. It must not
 *     block. Requests whose functions are equal share one call for each reply.
 */
public record ReplyTopic(String topic, Function<Message, Optional<?>> key) {
    private static final Function<Message, Optional<?>> SAME_FOR_ALL = ReplyTopic::sameKey;

    private static Optional<?> sameKey(Message unused) {
        return Optional.of(true);
    }

    /** Takes the next message on a topic as the reply, whatever it holds. */
    public static ReplyTopic of(String topic) {
        return new ReplyTopic(topic, SAME_FOR_ALL);
    }
}
