package dev.nightjar.api;

import java.util.Optional;

/**
 * Changes or drops messages as they are published, whether by a client, through a bridge or by the application. Wills do not
 * pass through it. It is called once for each message, after the access rules have allowed it. It runs on the event loops, so
 * it must be thread-safe and must not block.
 *
 * <p>If it throws, or returns a message that is not valid, the publisher is refused with 0x83 (Implementation specific error).
 */
@FunctionalInterface
public interface Interceptor {
    /**
     * Returns the message to publish in place of this one, or nothing to drop it. The QoS must stay the same. A new topic is not
     * checked against the publisher's access rules. The publisher of a dropped message gets 0x10 (No matching subscribers).
     */
    Optional<Message> intercept(Client publisher, Message message);
}
