package dev.nightjar.state;

import dev.nightjar.queue.Run;
import dev.nightjar.queue.Sharing;
import dev.nightjar.topic.FilterBits;
import dev.nightjar.wire.Bytes;
import dev.nightjar.wire.Grant;
import dev.nightjar.wire.Publication;
import dev.nightjar.wire.Subscription;
import java.util.Comparator;
import java.util.Optional;
import java.util.function.Predicate;

/** Adds messages to a bridge's queue that are not being published now. */
final class BridgeQueues {
    private final Retained retained;

    BridgeQueues(Retained retained) {
        this.retained = retained;
    }

    /** The value goes without the brokers that it has passed, since the other one would take it for an echo. */
    void addRetainedValue(SessionState bridge, String topic) {
        Retained.Value value = retained.get(topic);
        Publication message = value == null
                ? Publication.of(topic, 1, true, Bytes.NONE, Bytes.NONE)
                : value.message().withoutRoute();
        grantFor(bridge, topic).ifPresent(grant -> bridge.enqueue(Run.of(message), grant, null, Sharing.NONE));
    }

    /** Returns how a topic crosses, if a rule lets it. */
    static Optional<Grant> grantFor(SessionState bridge, String topic) {
        Predicate<String> covers = FilterBits.covering(topic);
        return bridge.allSubscriptions().stream()
                .filter(subscription -> covers.test(subscription.filter()))
                .map(Subscription::grant)
                .max(Comparator.comparingInt(Grant::qos));
    }
}
