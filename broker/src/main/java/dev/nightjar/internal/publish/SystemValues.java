package dev.nightjar.internal.publish;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.nightjar.internal.origin.Origin;
import dev.nightjar.internal.origin.SessionKind;
import dev.nightjar.mqtt.codec.Bytes;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.codec.Subscription;
import dev.nightjar.mqtt.topic.FilterSet;
import dev.nightjar.mqtt.topic.Levels;
import dev.nightjar.mqtt.topic.Topic;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.Predicate;

/** The broker's metrics under {@code $SYS}. To subscribers they are retained messages, but they belong to this process and are never stored. */
public final class SystemValues {
    private static final Origin BROKER =
            new Origin(Origin.NOBODY, SessionKind.IN_PROCESS.clientId("broker/"), SessionKind.IN_PROCESS);

    private final Map<String, byte[]> records = new ConcurrentSkipListMap<>();

    /** Nothing is published until someone subscribes, because these topics make the JIT compile the publish path again. */
    private volatile boolean wanted;

    /** Publishes the values that have changed. Call it on the router's event loop. */
    public void update(Map<String, String> values, Router router) {
        values.forEach((topic, text) -> {
            MessageView message = MessageView.of(topic, 0, true, Bytes.NONE, text.getBytes(UTF_8));
            boolean changed = !Arrays.equals(records.put(topic, message.record()), message.record());
            if (changed && wanted) {
                router.select(message);
                router.publish(BROKER, message);
            }
        });
    }

    /** Must be called before a subscription takes effect. */
    public void expect(Subscription subscription) {
        if (Levels.isSystem(subscription.filter())) {
            wanted = true;
        }
    }

    /** Sends a new subscription the values that it matches. */
    public void replay(LiveSubscriber subscriber, Subscription subscription) {
        if (Levels.isSystem(subscription.filter())) {
            Predicate<String> matches = FilterSet.test(subscription.filter());
            records.forEach((topic, record) -> {
                if (matches.test(topic)) {
                    subscriber.deliver(
                            MessageView.of(record),
                            Topic.ofFilter(topic),
                            subscription.options().forReplay(),
                            false);
                }
            });
        }
    }
}
