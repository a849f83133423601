package dev.nightjar.admin;

/** A step in a message's way to one subscriber, or the end of that way. */
public enum Fate {
    PUBLISHED,
    RETAINED,
    QUEUED,
    DELIVERED,
    ACKNOWLEDGED,
    NO_SUBSCRIBER,
    /** An access rule stopped the publish or the delivery. */
    NOT_AUTHORIZED,
    NO_LOCAL,
    /** It has QoS 0 for a subscriber that is away. */
    OFFLINE,
    EXPIRED,
    TOO_LARGE,
    SHED,
    QUEUE_FULL,
    REFUSED,
    SESSION_ENDED,
    PURGED;

    public boolean isWithheld() {
        return compareTo(NO_SUBSCRIBER) >= 0;
    }
}
