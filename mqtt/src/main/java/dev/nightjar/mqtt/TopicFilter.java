package dev.nightjar.mqtt;

import dev.nightjar.mqtt.codec.ProtocolViolation;
import dev.nightjar.mqtt.codec.Reader;
import dev.nightjar.mqtt.codec.Subscription;
import dev.nightjar.mqtt.codec.Writer;
import dev.nightjar.mqtt.topic.FilterSet;
import dev.nightjar.mqtt.topic.Levels;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A valid topic filter, which may be a shared one. Every filter that does not come in a packet is checked here. */
public final class TopicFilter {
    /** Begins the filter of a shared subscription. */
    public static final String SHARE_PREFIX = Subscription.SHARE_PREFIX;

    private final String text;

    private TopicFilter(String text) {
        this.text = text;
    }

    /**
     * Checks a filter.
     *
     * @throws IllegalArgumentException if it breaks the rules of MQTT or has more than 128 levels
     */
    public static TopicFilter of(String text) {
        try {
            Subscription.readFilter(Reader.of(new Writer().string(text).toBytes()));
        } catch (ProtocolViolation e) {
            throw new IllegalArgumentException(e.explanation(), e);
        }
        if (!Levels.withinLimit(Subscription.topicFilter(Subscription.canonical(text)))) {
            throw new IllegalArgumentException("a filter has more than " + Levels.LIMIT + " levels");
        }
        return new TopicFilter(text);
    }

    /**
     * Returns a test that tells which valid filters match a topic. One thread may use it.
     *
     * @throws IllegalArgumentException if the topic is not a valid topic name
     */
    public static Predicate<String> matching(String topic) {
        Predicate<String> covers = FilterSet.covering(topic);
        return filter -> covers.test(Subscription.topicFilter(Subscription.canonical(filter)));
    }

    /** Tells whether a topic or a filter lies in {@code $SYS}, where only the broker publishes. */
    public static boolean isSystem(String topicOrFilter) {
        return Levels.isSystem(topicOrFilter);
    }

    /** Tells whether this is the filter of a shared subscription. */
    public boolean isShared() {
        return Subscription.isShared(Subscription.canonical(text));
    }

    /** Returns the part that is matched against topics, which is all but a leading {@code $share/name/} or {@code $queue/}. */
    public String withoutShareName() {
        return Subscription.topicFilter(Subscription.canonical(text));
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof TopicFilter filter && text.equals(filter.text);
    }

    @Override
    public int hashCode() {
        return text.hashCode();
    }

    /** Returns the filter as it was written. */
    @Override
    public String toString() {
        return text;
    }
}
