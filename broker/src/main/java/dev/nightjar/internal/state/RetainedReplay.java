package dev.nightjar.internal.state;

import dev.nightjar.mqtt.codec.Bytes;
import dev.nightjar.mqtt.codec.Subscription;

/** How far a new subscription has come through the retained messages that it matches. */
final class RetainedReplay {
    final Subscription subscription;
    final LevelKeys keys;
    /** The key at which to continue; empty at the start. */
    byte[] position = Bytes.NONE;

    boolean recorded;

    RetainedReplay(Subscription subscription) {
        this.subscription = subscription;
        keys = new LevelKeys(subscription.topicFilter());
    }
}
