package dev.nightjar.admin;

/** A step on a message's way to one subscriber, or the end of that way. */
public enum Fate {

    /** The broker accepted it. */
    PUBLISHED,

    /** It became its topic's retained message, or removed that. */
    RETAINED,

    /** It waits for a subscriber, in a queue or in memory. */
    QUEUED,

    /** It was sent to a subscriber. */
    DELIVERED,

    /** The subscriber acknowledged it. */
    ACKNOWLEDGED,

    /** No subscription matches its topic. */
    NO_SUBSCRIBER,
    /** An access rule stopped the publish or the delivery. */
    NOT_AUTHORIZED,

    /** The subscriber published it, and subscribed with No Local. */
    NO_LOCAL,
    /** It has QoS 0 for a subscriber that is offline. */
    OFFLINE,
    // The rest are the causes of discards, which have the same names.
    EXPIRED,
    TOO_LARGE,
    SHED,
    QUEUE_FULL,
    REFUSED,
    SESSION_ENDED,
    PURGED,
    INTERCEPTED;

    /** Tells whether this step means that the message does not reach a subscriber. */
    public boolean isWithheld() {
        return compareTo(NO_SUBSCRIBER) >= 0;
    }
}
