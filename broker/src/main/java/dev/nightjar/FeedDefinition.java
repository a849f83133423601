package dev.nightjar;

import dev.nightjar.api.Feed;
import dev.nightjar.internal.registry.SessionDefinition;
import dev.nightjar.mqtt.TopicFilter;
import dev.nightjar.mqtt.codec.Bytes;
import dev.nightjar.mqtt.codec.DeliveryOptions;
import dev.nightjar.mqtt.codec.Subscription;
import java.util.List;

/**
 * Describes a {@link Feed}. Its queue is stored under its name.
 *
 * @param description any text that {@link Definitions#feeds()} is to return with the feed
 */
public record FeedDefinition(String name, List<String> filters, String description) {
    /** Throws {@link IllegalArgumentException} if the name is not valid, or a filter is shared or not valid. */
    public FeedDefinition {
        filters = List.copyOf(filters);
        if (!name.matches("[^/+#\\p{Cntrl}]{1,100}")) {
            throw new IllegalArgumentException(NEEDS_NAME);
        }
        if (filters.stream().anyMatch(filter -> TopicFilter.of(filter).isShared())) {
            throw new IllegalArgumentException("a filter is shared");
        }
    }

    static final String NEEDS_NAME = "it needs a name of its own, of up to 100 characters without /, + or #";

    SessionDefinition toStored() {
        return new SessionDefinition(
                filters.stream()
                        .map(filter -> new Subscription(filter, false, DeliveryOptions.of(1, false, 0)))
                        .toList(),
                description,
                Bytes.NONE);
    }

    @Override
    public String toString() {
        return "FeedDefinition[" + name + "]";
    }
}
