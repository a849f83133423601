package dev.nightjar.server.config;

import dev.nightjar.DeadLetters;
import dev.nightjar.FeedDefinition;
import dev.nightjar.connectors.Enrichment;
import dev.nightjar.connectors.RouteConfig;
import dev.nightjar.connectors.WebhookConfig;
import dev.nightjar.connectors.support.HttpEndpoint;
import dev.nightjar.server.tls.ClientTls;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Turns a {@code [[route]]} table into a route's settings. */
final class RouteReader {
    private static final int MAX_ENRICHMENTS = 20;

    private RouteReader() {}

    /** Returns the route's feed, whose description holds the settings from which the route is later started. */
    static FeedDefinition feed(Section section) {
        RouteConfig route = read(section);
        return section.build(() -> route.toFeed(section.toJson()));
    }

    static RouteConfig read(Section section) {
        String name = section.get(RouteKeys.NAME);
        List<String> filters = section.find(RouteKeys.FILTER).orElse(List.of());
        String deadLetters = section.find(RouteKeys.DEAD_LETTER_TOPIC).orElse(DeadLetters.TOPIC_PREFIX + name);
        var longestRetry = Duration.ofSeconds(section.inRange(RouteKeys.LONGEST_RETRY, 1, 3600));
        return new RouteConfig(
                name,
                filters,
                section.get(RouteKeys.CLIENT_EVENTS),
                deadLetters,
                longestRetry,
                webhook(section),
                section.get(RouteKeys.PAUSED));
    }

    private static WebhookConfig webhook(Section section) {
        var mode = WebhookConfig.Mode.valueOf(section.get(RouteKeys.MODE).toUpperCase(Locale.ROOT));
        return new WebhookConfig(
                section.require(RouteKeys.URL, HttpEndpoint::checkUrl),
                mode,
                mode == WebhookConfig.Mode.BATCH ? (int) section.inRange(RouteKeys.BATCH_EVENTS, 1, 5000) : 1,
                section.require(RouteKeys.SOURCE, URI::create),
                section.map(RouteKeys.ENRICH, RouteReader::enrichments).orElse(List.of()),
                section.map(RouteKeys.HEADERS, HttpEndpoint::checkHeaders).orElse(Map.of()),
                section.orNull(RouteKeys.SECRET),
                Duration.ofSeconds(section.inRange(RouteKeys.TIMEOUT, 1, 3600)),
                section.map(RouteKeys.CA, ClientTls::lazy).orElse(ClientTls.lazy(null)));
    }

    private static List<Enrichment> enrichments(Map<String, String> templates) {
        if (templates.size() > MAX_ENRICHMENTS) {
            throw new IllegalArgumentException("it has more than " + MAX_ENRICHMENTS + " attributes");
        }
        return templates.entrySet().stream()
                .map(entry -> new Enrichment(entry.getKey(), entry.getValue()))
                .toList();
    }
}
