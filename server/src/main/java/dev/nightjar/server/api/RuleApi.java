package dev.nightjar.server.api;

import com.fasterxml.jackson.databind.JsonNode;
import dev.nightjar.Admin;
import dev.nightjar.StoredRules;
import dev.nightjar.access.AccessRule;
import dev.nightjar.server.http.ApiError;
import dev.nightjar.server.http.AuditLog;
import dev.nightjar.server.http.Call;
import dev.nightjar.server.http.Json;
import dev.nightjar.server.http.JsonFields;
import dev.nightjar.server.http.Operations;
import dev.nightjar.server.identity.RuleFields;
import dev.nightjar.util.Text;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Manages the stored access rules, on EMQX's paths. */
record RuleApi(Admin admin) {
    private static final String BASE = "/api/v5/authorization/sources/built_in_database/rules/";
    private static final String RULES = "rules";

    void addTo(Operations api) {
        new ByName("username", "user", admin.rulesByUser()).addTo(api, BASE + "users");
        new ByName("clientid", "client id", admin.rulesByClientId()).addTo(api, BASE + "clients");
        api.view(BASE + "all", call -> Map.of(RULES, RuleFields.write(admin.rulesForAll())));
        api.change("POST", BASE + "all", call -> setForAll(call, read(new JsonFields(call.json(), "", Set.of(RULES)))));
        api.change("DELETE", BASE + "all", call -> setForAll(call, List.of()));
    }

    private void setForAll(Call call, List<AccessRule> rules) {
        admin.setRulesForAll(rules);
        AuditLog.changed(call, "set " + rules.size() + " rules for all clients");
    }

    private static List<AccessRule> read(JsonFields owner) {
        JsonNode list = owner.find(RULES);
        if (list == null || !list.isArray()) {
            throw owner.invalid(RULES, "must be an array");
        }
        var rules = new ArrayList<AccessRule>();
        for (int i = 0; i < list.size(); i++) {
            String place = RULES + "[" + i + "]";
            var _ = owner.inner(place, list.get(i), RuleFields.NAMES).optionalText("topic");
            try {
                rules.addAll(RuleFields.read(Json.toMap(list.get(i))));
            } catch (IllegalArgumentException e) {
                throw owner.invalid(place, "is wrong: " + e.getMessage());
            }
        }
        return rules;
    }

    /** The rules of users or of client ids. The field has the name in JSON and in the path. */
    private record ByName(String field, String noun, StoredRules stored) {
        void addTo(Operations api, String path) {
            String one = path + "/:" + field;
            api.view(path, this::list);
            api.change("POST", path, this::putAll);
            api.view(
                    one,
                    call -> entry(
                            call.path(field), stored.find(call.path(field)).orElseThrow(() -> notFound(call))));
            api.change("PUT", one, this::put);
            api.change("DELETE", one, call -> {
                if (!stored.delete(call.path(field))) {
                    throw notFound(call);
                }
                AuditLog.changed(call, "deleted the rules of the " + noun + " " + Text.quote(call.path(field)));
            });
        }

        private ApiError notFound(Call call) {
            return ApiError.notFound("the " + noun + " " + Text.quote(call.path(field)) + " has no rules");
        }

        private Map<String, Object> entry(String name, List<AccessRule> rules) {
            return Map.of(field, name, RULES, RuleFields.write(rules));
        }

        private Paging.Page list(Call call) {
            Optional<String> part = call.query("like_" + field);
            var paging = Paging.of(call);
            Stream<?> found = stored.list()
                    .filter(each -> each.getKey().contains(part.orElse("")))
                    .skip(paging.offset())
                    .map(each -> entry(each.getKey(), each.getValue()));
            return paging.page(found, part.isEmpty() ? stored.count() : null);
        }

        private void put(Call call) {
            var fields = new JsonFields(call.json(), "", Set.of(field, RULES));
            String name = call.path(field);
            if (!Objects.requireNonNullElse(fields.optionalText(field), name).equals(name)) {
                throw fields.invalid(field, "differs from the one in the path");
            }
            store(call, Map.of(name, read(fields)));
        }

        private void putAll(Call call) {
            JsonNode entries = call.json();
            if (!entries.isArray()) {
                throw ApiError.badRequest("the body must be an array of objects with " + field + " and rules");
            }
            var byName = new LinkedHashMap<String, List<AccessRule>>();
            for (int i = 0; i < entries.size(); i++) {
                var fields = new JsonFields(entries.get(i), "[" + i + "].", Set.of(field, RULES));
                if (byName.put(fields.text(field), read(fields)) != null) {
                    throw fields.invalid(field, "appears twice");
                }
            }
            store(call, byName);
        }

        private void store(Call call, Map<String, List<AccessRule>> byName) {
            stored.putAll(byName);
            String some = byName.keySet().stream().limit(10).map(Text::quote).collect(Collectors.joining(", "));
            AuditLog.changed(
                    call,
                    "set the rules of the " + noun + " " + some
                            + (byName.size() > 10 ? " and " + (byName.size() - 10) + " more" : ""));
        }
    }
}
