package dev.nightjar.internal.session;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.nightjar.internal.origin.Origin;
import dev.nightjar.internal.origin.OwnIds;
import dev.nightjar.mqtt.codec.Bytes;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.codec.Subscription;
import dev.nightjar.mqtt.topic.FilterSet;
import dev.nightjar.mqtt.topic.Levels;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.Predicate;

/**
 * The broker's figures under {@code $SYS}. To subscribers they are retained messages, but they belong to this process, so they
 * never reach the store.
 */
public final class Announcements {
    private static final Origin BROKER = Origin.decode(Origin.NOBODY, OwnIds.LOCAL + "broker/");

    private final Loop loop;
    private final Map<String, byte[]> records = new ConcurrentSkipListMap<>();

    /** Matching topics unlike the clients' makes the JIT compile the publish path again, so that waits for a subscriber. */
    private volatile boolean wanted;

    Announcements(Loop loop) {
        this.loop = loop;
    }

    /** Sends the values that have changed. */
    public void announce(Map<String, String> values) {
        loop.post(() -> values.forEach((topic, text) -> {
            MessageView message = MessageView.of(topic, 0, true, Bytes.NONE, text.getBytes(UTF_8));
            boolean changed = !Arrays.equals(records.put(topic, message.record()), message.record());
            if (changed && wanted) {
                loop.router.select(message);
                if (loop.router.match()) {
                    loop.router.publish(BROKER, message);
                }
            }
        }));
    }

    /** Hears of a subscription before it takes effect. */
    void expect(Subscription subscription) {
        if (Levels.isSystem(subscription.filter())) {
            wanted = true;
        }
    }

    void replay(Session session, Subscription subscription) {
        if (Levels.isSystem(subscription.filter())) {
            Predicate<String> matches = FilterSet.test(subscription.filter());
            records.forEach((topic, record) -> {
                if (matches.test(topic)) {
                    MessageView message = MessageView.of(record);
                    session.outbox.deliver(
                            message,
                            session.loop.topicOf(message),
                            subscription.options().forReplay(),
                            false);
                }
            });
        }
    }
}
