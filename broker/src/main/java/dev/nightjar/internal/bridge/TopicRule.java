package dev.nightjar.internal.bridge;

import dev.nightjar.bridge.BridgeTopic;
import dev.nightjar.mqtt.codec.DeliveryOptions;
import dev.nightjar.mqtt.codec.RetainHandling;
import dev.nightjar.mqtt.codec.Subscription;
import java.util.List;

/**
 * One direction of a {@link BridgeTopic}: messages that match the pattern behind one prefix get the other prefix.
 */
record TopicRule(BridgeTopic topic, boolean outgoing) {
    /** Returns the rules by which messages leave this broker or, with false, enter it. */
    static List<TopicRule> of(List<BridgeTopic> topics, boolean outgoing) {
        return topics.stream()
                .filter(topic -> topic.direction() != (outgoing ? BridgeTopic.Direction.IN : BridgeTopic.Direction.OUT))
                .map(topic -> new TopicRule(topic, outgoing))
                .toList();
    }

    String prefix(boolean local) {
        return local ? topic.localPrefix() : topic.remotePrefix();
    }

    String filter(boolean local) {
        return prefix(local) + topic.pattern();
    }

    /** Subscribes at the side that sends. No Local stops echoes, and Retain As Published carries retained values and their deletion. */
    Subscription subscription() {
        return new Subscription(
                filter(outgoing),
                true,
                DeliveryOptions.of(topic.qos(), true, 0),
                outgoing ? RetainHandling.IF_NEW : RetainHandling.ALWAYS);
    }
}
