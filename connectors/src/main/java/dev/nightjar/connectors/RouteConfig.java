package dev.nightjar.connectors;

import dev.nightjar.Admin;
import dev.nightjar.DeadLetters;
import dev.nightjar.NightjarBuilder;
import dev.nightjar.api.Feed;
import dev.nightjar.mqtt.topic.FilterSet;
import dev.nightjar.server.config.RouteKeys;
import dev.nightjar.server.config.Section;
import dev.nightjar.util.Text;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A {@code [[route]]} table, checked. */
public final class RouteConfig {
    private static final Logger LOG = LoggerFactory.getLogger(RouteConfig.class);

    final String name;
    final List<String> filters;
    final CloudEventEncoder mode;
    final int batchEvents;
    final Duration longestRetry;
    final CloudEventMapper events;
    final WebhookSink webhook;
    final String deadLetterTopic;

    /** Reads the table, and adds the route's feed to the broker. */
    public RouteConfig(Section route, NightjarBuilder builder) {
        name = route.get(RouteKeys.NAME);
        filters = route.find(RouteKeys.FILTER).orElse(List.of());
        boolean clientEvents = route.get(RouteKeys.CLIENT_EVENTS);
        if (filters.isEmpty() && !clientEvents) {
            throw route.error("needs filter, or client_events = true");
        }
        route.build(() -> builder.feed(
                name,
                Stream.concat(filters.stream(), clientEvents ? Stream.of(Feed.CLIENT_EVENTS) : Stream.empty())
                        .toList()));
        mode = CloudEventEncoder.valueOf(route.get(RouteKeys.MODE).toUpperCase(Locale.ROOT));
        batchEvents = mode == CloudEventEncoder.BATCH ? (int) route.inRange(RouteKeys.BATCH_EVENTS, 1, 5000) : 1;
        longestRetry = Duration.ofSeconds(route.inRange(RouteKeys.LONGEST_RETRY, 1, 3600));
        events = new CloudEventMapper(
                Admin.feedId(name),
                route.map(RouteKeys.SOURCE, URI::create).orElseThrow(),
                route.map(RouteKeys.ENRICH, RouteConfig::enrichments).orElse(List.of()),
                mode == CloudEventEncoder.BINARY);
        webhook = new WebhookSink(route, mode);
        deadLetterTopic = route.find(RouteKeys.DEAD_LETTER_TOPIC).orElse(DeadLetters.TOPIC_PREFIX + name);
        for (String topic : List.of(deadLetterTopic, deadLetterTopic + "/" + name)) {
            if (route.build(() -> filters.stream().anyMatch(FilterSet.covering(topic)))) {
                throw route.error("has a filter that matches its own dead letters");
            }
        }
    }

    /** Returns nothing if an entry cannot be made an event, which trying again would not mend. */
    Optional<CloudEventEncoder.Parcel> pack(CloudEventEncoder as, List<Feed.Entry> entries) {
        try {
            return Optional.of(as.pack(entries.stream().map(events::toEvent).toList()));
        } catch (RuntimeException e) {
            LOG.debug("The route {} cannot make an event", Text.quote(name), e);
            return Optional.empty();
        }
    }

    private static List<Enrichment> enrichments(Map<String, String> templates) {
        if (templates.size() > Enrichment.MAX_COUNT) {
            throw new IllegalArgumentException("it has more than " + Enrichment.MAX_COUNT + " attributes");
        }
        return templates.entrySet().stream()
                .map(entry -> new Enrichment(entry.getKey(), entry.getValue()))
                .toList();
    }
}
