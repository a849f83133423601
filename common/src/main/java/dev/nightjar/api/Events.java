package dev.nightjar.api;

/**
 * Hears what happens in the broker. It is called on the event loops, so it must be thread-safe and must not block. An
 * exception is logged and changes nothing.
 */
public interface Events {
    default void connected(Client client, boolean sessionResumed) {}

    /** Reports the reason code that either side gave, and the cause in words. */
    default void disconnected(Client client, ReasonCode reason, String cause) {}

    default void subscribed(Client client, String filter, int qos) {}

    default void unsubscribed(Client client, String filter) {}

    /** Reports messages that the broker gave up, by the client id or shared subscription that they concern. */
    default void discarded(String clientId, Discard cause, long count) {}
}
