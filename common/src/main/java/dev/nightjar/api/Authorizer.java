package dev.nightjar.api;

/**
 * Decides what a connected client may do. It is called on the event loops for every message, so it must be thread-safe
 * and must not block. An exception denies that one operation.
 */
public interface Authorizer {
    /** Asked for each PUBLISH, and at connect for the will. */
    boolean mayPublish(Client client, String topic);

    /** Asked for each filter of a SUBSCRIBE, without its {@code $share/name/} prefix. */
    boolean maySubscribe(Client client, String filter);

    /** Asked before each delivery, whether live, retained, queued or resent. */
    boolean mayReceive(Client client, String topic);
}
