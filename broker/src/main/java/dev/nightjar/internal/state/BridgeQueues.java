package dev.nightjar.internal.state;

import dev.nightjar.internal.queue.MessageRange;
import dev.nightjar.internal.queue.Sharing;
import dev.nightjar.mqtt.codec.Bytes;
import dev.nightjar.mqtt.codec.DeliveryOptions;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.codec.Subscription;
import dev.nightjar.mqtt.topic.FilterSet;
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
        MessageView message = value == null
                ? MessageView.of(topic, 1, true, Bytes.NONE, Bytes.NONE)
                : value.message().withoutVia();
        grantFor(bridge, topic)
                .ifPresent(options -> bridge.enqueue(MessageRange.of(message), options, null, Sharing.NONE));
    }

    /** Returns how a topic crosses, if a rule lets it. */
    static Optional<DeliveryOptions> grantFor(SessionState bridge, String topic) {
        Predicate<String> covers = FilterSet.covering(topic);
        return bridge.allSubscriptions().stream()
                .filter(subscription -> covers.test(subscription.filter()))
                .map(Subscription::options)
                .max(Comparator.comparingInt(DeliveryOptions::qos));
    }
}
