package dev.nightjar.server.api;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.nightjar.Admin;
import dev.nightjar.admin.TopicLevel;
import dev.nightjar.admin.TopicLevels;
import dev.nightjar.api.Message;
import dev.nightjar.server.http.Json;
import dev.nightjar.server.http.Operation;

/** The tree of topics, one level at a time. */
final class Topics {
    private Topics() {}

    static Operation operation(Admin admin) {
        return Operation.view("/api/v5/topics/levels", call -> {
            TopicLevels found = admin.topics(
                    call.query("prefix").orElse(""), call.query("from").orElse(""), (int)
                            call.number("limit", 1, 1000, 100));
            return Json.object()
                    .put("next", found.next())
                    .put("sampled", found.sampled())
                    .set("data", Json.array(found.levels().stream().map(Topics::write)));
        });
    }

    private static ObjectNode write(TopicLevel level) {
        ObjectNode json = Json.object()
                .put("name", level.name())
                .put("has_children", level.hasChildren())
                .put("retained", level.retained())
                .put("rate", Math.round(100 * level.perSecond()) / 100.0);
        Message latest = level.latest();
        return latest == null
                ? json
                : json.put("latest_at", Json.time(level.latestAtMillis()))
                        .set("latest", MessageJson.write(latest, level.payloadBytes()));
    }
}
