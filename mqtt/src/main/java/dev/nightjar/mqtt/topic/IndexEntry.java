package dev.nightjar.mqtt.topic;

import dev.nightjar.mqtt.codec.Subscription;

/** One subscription in the index, by which it is removed in constant time. */
public class IndexEntry<R extends Recipient> {
    final R recipient;
    private final Subscription subscription;

    IndexEntry(R recipient, Subscription subscription) {
        this.recipient = recipient;
        this.subscription = subscription;
    }

    public final Subscription subscription() {
        return subscription;
    }
}
