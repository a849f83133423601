package dev.nightjar.topic;

import dev.nightjar.wire.Subscription;
import org.jspecify.annotations.Nullable;

/** One subscription's place in a {@link SubscriptionIndex}, by which it is removed in constant time. */
public final class Entry<R extends Recipient> {
    @Nullable
    Lane<R> lane;

    final R recipient;
    final Subscription subscription;

    @Nullable
    Entry<R> previous;

    @Nullable
    Entry<R> next;

    Entry(R recipient, Subscription subscription) {
        this.recipient = recipient;
        this.subscription = subscription;
    }

    public Subscription subscription() {
        return subscription;
    }
}
