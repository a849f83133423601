package dev.nightjar.api;

/**
 * Is told what happens in the broker. It is called on the event loops, so it must be thread-safe and must not block. An
 * exception is logged and changes nothing.
 */
public interface Events {

    /** Reports that a client has its session, and whether that is an earlier one. */
    default void connected(Client client, boolean sessionResumed) {}

    /** Reports the reason code that either side gave, and the cause in words. */
    default void disconnected(Client client, ReasonCode reason, String cause) {}

    /** Reports a subscription that is now in effect, with the QoS that was granted. */
    default void subscribed(Client client, String filter, int qos) {}

    /** Reports that a client has removed a subscription. */
    default void unsubscribed(Client client, String filter) {}

    /** Reports messages that the broker discarded, by the client id or shared subscription that they concern. */
    default void discarded(String clientId, Discard cause, long count) {}
}
