package dev.nightjar.server.api;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.nightjar.Nightjar;
import dev.nightjar.server.http.Call;
import dev.nightjar.server.http.Json;
import dev.nightjar.server.http.Permission;
import dev.nightjar.server.http.Operation;
import dev.nightjar.server.http.Reply;
import io.vertx.core.http.HttpMethod;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** Whether the broker lives and can serve, and its figures as JSON. */
final class StatusApi {
    private final Nightjar broker;

    StatusApi(Nightjar broker) {
        this.broker = broker;
    }

    List<Operation> operations() {
        return List.of(
                open("/health/live", call -> Reply.text(200, "live\n")),
                open(
                        "/health/ready",
                        call -> broker.admin().isReady() ? Reply.text(200, "ready\n") : Reply.text(503, "not ready\n")),
                open("/status", this::status),
                open("/api/v5/status", this::status),
                Operation.view("/api/v5/figures", call -> figures()));
    }

    private static Operation open(String path, Function<Call, Reply> handler) {
        return Operation.instant(HttpMethod.GET, path, Permission.NOTHING, handler);
    }

    /** Scripts look for EMQX's very words. */
    private Reply status(Call call) {
        boolean ready = broker.admin().isReady();
        String running = ready ? "running" : "not_running";
        String node = broker.admin().node();
        return call.choice("format", "text", "json").equals(Optional.of("json"))
                ? Reply.json(
                        ready ? 200 : 503,
                        Json.object()
                                .put("node_name", node)
                                .put("rel_vsn", Nightjar.version())
                                .put("broker_status", "started")
                                .put("app_status", running))
                : Reply.text(ready ? 200 : 503, "Node " + node + " is started\nemqx is " + running);
    }

    private JsonNode figures() {
        ObjectNode json = Json.object();
        broker.admin().figures().forEach((metric, value) -> json.put(metric.key(), value));
        return json.set("discards", ClientJson.discards(broker.discards()));
    }
}
