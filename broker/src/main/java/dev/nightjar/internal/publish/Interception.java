package dev.nightjar.internal.publish;

import dev.nightjar.api.Interceptor;
import dev.nightjar.api.Message;
import dev.nightjar.internal.hooks.Hooks;
import dev.nightjar.internal.permissions.Permissions;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.codec.Messages;
import dev.nightjar.mqtt.topic.Topic;
import org.jspecify.annotations.Nullable;

/**
 * What the {@link Interceptor} made of a message.
 *
 * @param message what to publish, or null if the interceptor dropped the message or failed
 */
record Interception(@Nullable MessageView message, boolean failed) {
    static Interception run(
            Interceptor interceptor, Permissions permissions, MessageView original, long packetLimit, long nowMillis) {
        Message before = Messages.from(original, nowMillis);
        return Hooks.ask(
                        "The interceptor",
                        () -> new Interception(
                                interceptor
                                        .intercept(permissions.client(), before)
                                        .map(after -> after.equals(before)
                                                ? original
                                                : replacement(original, after, permissions, packetLimit, nowMillis))
                                        .orElse(null),
                                false))
                .orElse(new Interception(null, true));
    }

    private static MessageView replacement(
            MessageView original, Message changed, Permissions permissions, long packetLimit, long nowMillis) {
        if (changed.qos() != original.qos()) {
            throw new IllegalArgumentException("an interceptor cannot change the QoS");
        }
        CheckedMessage checked = CheckedMessage.of(changed, packetLimit);
        var topic = new Topic();
        topic.set(checked.view());
        if (permissions.isKeptForBroker(topic)) {
            throw new IllegalArgumentException("an interceptor cannot move a message to the broker's own topics");
        }
        checked.view().copyMetadata(original);
        return checked.publishedAt(nowMillis);
    }
}
