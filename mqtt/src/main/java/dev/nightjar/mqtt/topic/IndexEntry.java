package dev.nightjar.mqtt.topic;

import dev.nightjar.mqtt.codec.Subscription;
import org.jspecify.annotations.Nullable;

/** One subscription's place in a {@link SubscriptionIndex}, by which it is removed in constant time. */
public final class IndexEntry<R extends Recipient> {
    @Nullable
    Partition<R> partition;

    final R recipient;
    final Subscription subscription;

    @Nullable
    IndexEntry<R> previous;

    @Nullable
    IndexEntry<R> next;

    IndexEntry(R recipient, Subscription subscription) {
        this.recipient = recipient;
        this.subscription = subscription;
    }

    public Subscription subscription() {
        return subscription;
    }
}
