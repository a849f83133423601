package dev.nightjar.api;

/** Every reason for which the broker discards a message. */
public enum Discard {
    /** Its Message Expiry Interval passed before it could be sent. */
    EXPIRED,
    /** It exceeds the subscriber's Maximum Packet Size. */
    TOO_LARGE,
    /** The client may not publish or receive it. */
    NOT_AUTHORIZED,
    /** The broker at one end of a bridge would not take it. */
    REFUSED,
    /** It had QoS 0, and there was no room to hold it. */
    SHED,
    /** The session already holds {@link Limit#QUEUED_MESSAGES_PER_SESSION} messages. */
    QUEUE_FULL,
    /** The session or shared subscription that it waited for ended. */
    SESSION_ENDED,
    /** The administrator emptied its queue. */
    PURGED,
    /** The {@link Interceptor} dropped it, or failed. */
    INTERCEPTED
}
