package dev.nightjar.connectors;

import dev.nightjar.FeedDefinition;
import dev.nightjar.NightjarBuilder;
import dev.nightjar.api.Feed;
import dev.nightjar.mqtt.TopicFilter;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/**
 * The settings of one route.
 *
 * @param name identifies the route and its durable queue
 * @param filters the topic filters whose messages are queued
 * @param clientEvents whether clients' connects and disconnects are queued too
 * @param deadLetterTopic the topic under which rejected messages are stored and published
 * @param longestRetry the upper limit of the exponential back-off between attempts
 * @param webhook where and how the messages are delivered
 * @param paused whether nothing is delivered, while messages are still queued
 */
public record RouteConfig(
        String name,
        List<String> filters,
        boolean clientEvents,
        String deadLetterTopic,
        Duration longestRetry,
        WebhookConfig webhook,
        boolean paused) {
    /**
     * Adds the route's queue to a broker that is being built.
     *
     * @throws IllegalArgumentException if the name is taken, or the name, a filter or the dead-letter topic is not valid
     */
    public RouteConfig addTo(NightjarBuilder builder) {
        builder.feed(toFeed(""));
        return this;
    }

    /** Returns the route's queue, for a broker that is running, or throws {@link IllegalArgumentException} if it is not valid. */
    public FeedDefinition toFeed(String description) {
        if (filters.isEmpty() && !clientEvents) {
            throw new IllegalArgumentException("it needs filter, or client_events = true");
        }
        Stream<String> events = clientEvents ? Stream.of(Feed.CLIENT_EVENTS) : Stream.empty();
        var feed =
                new FeedDefinition(name, Stream.concat(filters.stream(), events).toList(), description);
        for (String topic : List.of(deadLetterTopic, deadLetterTopic + "/" + name)) {
            if (filters.stream().anyMatch(TopicFilter.matching(topic))) {
                throw new IllegalArgumentException("it has a filter that matches its own dead letters");
            }
        }
        return feed;
    }
}
