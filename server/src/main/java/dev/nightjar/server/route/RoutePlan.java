package dev.nightjar.server.route;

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
public final class RoutePlan {
    private static final Logger LOG = LoggerFactory.getLogger(RoutePlan.class);

    final String name;
    final List<String> filters;
    final Mode mode;
    final int batchEvents;
    final Duration longestRetry;
    final EventMaker events;
    final Webhook webhook;
    final String deadLetterTopic;

    /** Reads the table, and adds the route's feed to the broker. */
    public RoutePlan(Section route, NightjarBuilder builder) {
        name = route.get(RouteKeys.NAME);
        filters = route.find(RouteKeys.FILTER).orElse(List.of());
        boolean clientEvents = route.get(RouteKeys.CLIENT_EVENTS);
        if (filters.isEmpty() && !clientEvents) {
            throw route.mistake("needs filter, or client_events = true");
        }
        route.make(() -> builder.feed(
                name,
                Stream.concat(filters.stream(), clientEvents ? Stream.of(Feed.CLIENT_EVENTS) : Stream.empty())
                        .toList()));
        mode = Mode.valueOf(route.get(RouteKeys.MODE).toUpperCase(Locale.ROOT));
        batchEvents = mode == Mode.BATCH ? (int) route.within(RouteKeys.BATCH_EVENTS, 1, 5000) : 1;
        longestRetry = Duration.ofSeconds(route.within(RouteKeys.LONGEST_RETRY, 1, 3600));
        events = new EventMaker(
                Admin.feedId(name),
                route.use(RouteKeys.SOURCE, URI::create).orElseThrow(),
                route.use(RouteKeys.ENRICH, RoutePlan::enrichments).orElse(List.of()),
                mode == Mode.BINARY);
        webhook = new Webhook(route, mode);
        deadLetterTopic = route.find(RouteKeys.DEAD_LETTER_TOPIC).orElse(DeadLetters.TOPIC_PREFIX + name);
        for (String topic : List.of(deadLetterTopic, deadLetterTopic + "/" + name)) {
            if (route.make(() -> filters.stream().anyMatch(FilterSet.covering(topic)))) {
                throw route.mistake("has a filter that matches its own dead letters");
            }
        }
    }

    /** Returns nothing if an entry cannot be made an event, which trying again would not mend. */
    Optional<Mode.Parcel> pack(Mode as, List<Feed.Entry> entries) {
        try {
            return Optional.of(as.pack(entries.stream().map(events::make).toList()));
        } catch (RuntimeException e) {
            LOG.debug("The route {} cannot make an event", Text.quote(name), e);
            return Optional.empty();
        }
    }

    private static List<Enrichment> enrichments(Map<String, String> templates) {
        if (templates.size() > Enrichment.MOST) {
            throw new IllegalArgumentException("it has more than " + Enrichment.MOST + " attributes");
        }
        return templates.entrySet().stream()
                .map(entry -> new Enrichment(entry.getKey(), entry.getValue()))
                .toList();
    }
}
