package dev.nightjar.server.routes;

import dev.nightjar.Admin;
import dev.nightjar.DeadLetters;
import dev.nightjar.Nightjar;
import dev.nightjar.admin.Definition;
import dev.nightjar.admin.SessionInfo;
import dev.nightjar.api.NightjarException;
import dev.nightjar.connectors.Route;
import dev.nightjar.server.config.JsonSettings;
import dev.nightjar.util.Text;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs a route for each of the broker's feeds, with the settings in that feed's description. */
public final class Routes implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Routes.class);

    /** The route is null if it could not be started, for the reason in {@code problem}. */
    private record Entry(Definition definition, @Nullable Route route, String problem) {
        void close() {
            Optional.ofNullable(route).ifPresent(Route::close);
        }
    }

    private final Nightjar broker;
    private final JsonSettings settings;
    private volatile Map<String, Entry> byName = Map.of();
    private boolean closed;

    public Routes(Nightjar broker, JsonSettings settings) {
        this.broker = broker;
        this.settings = settings;
        broker.admin().definitions().onFeedsChanged(this::update);
        update();
    }

    private synchronized void update() {
        if (closed) {
            return;
        }
        List<Definition> wanted = broker.admin().definitions().feeds();
        var kept = new HashMap<>(byName);
        kept.values().removeIf(entry -> entry.route == null || !wanted.contains(entry.definition));
        byName.values().parallelStream()
                .filter(entry -> !kept.containsKey(entry.definition.name()))
                .forEach(Entry::close);
        var next = new LinkedHashMap<String, Entry>();
        wanted.forEach(
                feed -> next.put(feed.name(), Objects.requireNonNullElseGet(kept.get(feed.name()), () -> start(feed))));
        byName = next;
    }

    private Entry start(Definition feed) {
        try {
            return new Entry(feed, new Route(settings.route(JsonSettings.parse(feed.description())), broker), "");
        } catch (NightjarException | IllegalArgumentException e) {
            LOG.error("The route {} cannot be set up on this node: {}", Text.quote(feed.name()), e.getMessage());
            return new Entry(feed, null, "it cannot be set up: " + e.getMessage());
        }
    }

    public Optional<DeadLetters> deadLettersOf(String name) {
        return Optional.ofNullable(byName.get(name)).map(Entry::route).map(Route::deadLetters);
    }

    /** Returns the state of each route. It blocks while the broker looks up their queues. */
    public List<Route.Status> statuses() {
        return byName.values().stream().map(this::statusOf).toList();
    }

    private Route.Status statusOf(Entry entry) {
        if (entry.route != null) {
            return entry.route.status();
        }
        String name = entry.definition.name();
        long queued = broker.admin()
                .session(Admin.feedId(name))
                .map(SessionInfo::queued)
                .orElse(0L);
        return new Route.Status(name, List.of(), "", entry.problem, queued, 0, 0, 0, false);
    }

    @Override
    public synchronized void close() {
        closed = true;
        byName.values().parallelStream().forEach(Entry::close);
    }
}
