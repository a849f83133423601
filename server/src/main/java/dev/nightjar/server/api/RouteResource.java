package dev.nightjar.server.api;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.nightjar.DeadLetters;
import dev.nightjar.Definitions;
import dev.nightjar.admin.Definition;
import dev.nightjar.connectors.Route;
import dev.nightjar.server.config.JsonSettings;
import dev.nightjar.server.routes.Routes;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The routes, for {@link DefinitionApi}. Each is stored as a feed. */
record RouteResource(Definitions feeds, Routes routes, JsonSettings json) implements DefinitionApi.Resource {
    record RouteJson(@JsonUnwrapped Route.Status status, String state) {}

    @Override
    public String noun() {
        return "route";
    }

    @Override
    public List<Definition> definitions() {
        return feeds.feeds();
    }

    @Override
    public List<?> states() {
        return routes.statuses().stream()
                .map(status -> new RouteJson(
                        status, status.paused() ? "paused" : status.problem() == null ? "running" : "waiting"))
                .toList();
    }

    @Override
    public boolean add(Map<String, Object> settings) {
        return feeds.add(json.feed(settings));
    }

    @Override
    public boolean replace(Map<String, Object> settings) {
        return feeds.replace(json.feed(settings));
    }

    @Override
    public boolean delete(Definition definition) {
        Optional<DeadLetters> letters = routes.deadLettersOf(definition.name());
        boolean existed = feeds.deleteFeed(definition.name());
        letters.filter(_ -> existed).ifPresent(all -> all.delete(null));
        return existed;
    }
}
