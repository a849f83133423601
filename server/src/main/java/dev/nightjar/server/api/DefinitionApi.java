package dev.nightjar.server.api;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.nightjar.admin.Definition;
import dev.nightjar.server.config.ConfigException;
import dev.nightjar.server.config.JsonSettings;
import dev.nightjar.server.config.Secrets;
import dev.nightjar.server.http.ApiError;
import dev.nightjar.server.http.AuditLog;
import dev.nightjar.server.http.Call;
import dev.nightjar.server.http.Json;
import dev.nightjar.server.http.Operations;
import dev.nightjar.server.http.Permission;
import dev.nightjar.server.http.Reply;
import dev.nightjar.util.Text;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.stream.Collectors;

/** Makes, changes, pauses and deletes bridges or routes. The JSON has the keys of the configuration file. */
record DefinitionApi(Resource resource) {
    private static final String NAME = "name";
    private static final String PAUSED = "paused";

    /** What differs between bridges and routes. The methods that change one tell whether they did. */
    interface Resource {
        /** Returns "bridge" or "route". */
        String noun();

        List<Definition> definitions();

        /** Returns the state of each, as objects that have its name. */
        List<?> states();

        boolean add(Map<String, Object> settings);

        boolean replace(Map<String, Object> settings);

        boolean delete(Definition definition);
    }

    void addTo(Operations api) {
        String all = "/api/v5/" + resource.noun() + "s";
        api.view(all, call -> list());
        api.blocking("POST", all, Permission.ADMINISTER, call -> Reply.json(201, checked(call, this::add)));
        api.view(all + "/:name", call -> describe(call.path(NAME)));
        api.blocking(
                "PUT", all + "/:name", Permission.ADMINISTER, call -> Reply.json(200, checked(call, this::replace)));
        api.change("DELETE", all + "/:name", call -> {
            Definition definition = changeable(call.path(NAME));
            if (!resource.delete(definition)) {
                throw notFound(definition.name());
            }
            AuditLog.changed(call, "deleted " + named(definition.name()) + " with its queue");
        });
    }

    private List<ObjectNode> list() {
        Set<String> stored = resource.definitions().stream()
                .filter(Definition::stored)
                .map(Definition::name)
                .collect(Collectors.toSet());
        return resource.states().stream()
                .map(Json::tree)
                .map(state ->
                        state.put("read_only", !stored.contains(state.get(NAME).asText())))
                .toList();
    }

    private ObjectNode describe(String name) {
        ObjectNode state = list().stream()
                .filter(each -> each.get(NAME).asText().equals(name))
                .findFirst()
                .orElseThrow(() -> notFound(name));
        return state.set(
                "settings", Json.tree(Secrets.hide(JsonSettings.parse(find(name).description()))));
    }

    /** Runs a change with the body's settings, and describes the result. */
    private ObjectNode checked(Call call, BiFunction<Call, Map<String, Object>, String> change) {
        call.allowOnly();
        JsonNode body = call.json();
        if (!body.isObject()) {
            throw ApiError.badRequest("the body must be a JSON object");
        }
        try {
            return describe(change.apply(call, Json.toMap(body)));
        } catch (ConfigException e) {
            throw ApiError.badRequest(String.valueOf(e.getMessage()));
        }
    }

    private String add(Call call, Map<String, Object> settings) {
        String name = String.valueOf(settings.get(NAME));
        if (!resource.add(Secrets.restore(settings, Map.of()))) {
            throw ApiError.alreadyExists(named(name) + " exists already");
        }
        AuditLog.changed(call, "added " + named(name));
        return name;
    }

    /** A body that has nothing but {@code paused} leaves the other settings as they are. */
    private synchronized String replace(Call call, Map<String, Object> given) {
        String name = call.path(NAME);
        Map<String, Object> stored = JsonSettings.parse(changeable(name).description());
        if (!Objects.requireNonNullElse(given.put(NAME, name), name).equals(name)) {
            throw ApiError.badRequest("name cannot be changed, since the queue is stored under it");
        }
        boolean onlyPauses = given.keySet().equals(Set.of(NAME, PAUSED));
        var settings = new HashMap<>(onlyPauses ? stored : Map.of());
        settings.putAll(Secrets.restore(given, stored));
        if (!resource.replace(settings)) {
            throw notFound(name);
        }
        AuditLog.changed(
                call,
                (!onlyPauses ? "changed " : String.valueOf(given.get(PAUSED)).equals("true") ? "paused " : "resumed ")
                        + named(name));
        return name;
    }

    private Definition find(String name) {
        return resource.definitions().stream()
                .filter(each -> each.name().equals(name))
                .findFirst()
                .orElseThrow(() -> notFound(name));
    }

    private Definition changeable(String name) {
        Definition definition = find(name);
        if (!definition.stored()) {
            throw new ApiError(
                    409, "READ_ONLY", named(name) + " is in the configuration file; change it there, and send SIGHUP");
        }
        return definition;
    }

    private String named(String name) {
        return "the " + resource.noun() + " " + Text.quote(name);
    }

    private ApiError notFound(String name) {
        return ApiError.notFound("there is no " + resource.noun() + " " + Text.quote(name));
    }
}
