package dev.nightjar.server.api;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.nightjar.Admin;
import dev.nightjar.admin.Trace;
import dev.nightjar.admin.TraceEvent;
import dev.nightjar.server.http.Call;
import dev.nightjar.server.http.JsonFields;
import dev.nightjar.server.http.Json;
import dev.nightjar.server.http.Permission;
import dev.nightjar.server.http.Operation;
import dev.nightjar.server.http.ApiError;
import dev.nightjar.server.http.Reply;
import dev.nightjar.server.util.EnumNames;
import io.vertx.core.http.HttpMethod;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Starting, reading and stopping traces. */
final class TraceApi {
    private static final String ALL = "/api/v5/traces";
    private static final int MAX_EVENTS = 10_000;
    private static final int EVENTS_AT_ONCE = 1000;

    private final Admin admin;
    private final KeyResources<Trace> traces = new KeyResources<>("trace", 4, Duration.ofHours(2), Trace::stop);

    TraceApi(Admin admin) {
        this.admin = admin;
    }

    List<Operation> operations() {
        return List.of(
                Operation.blocking(HttpMethod.POST, ALL, Permission.VIEW, this::start),
                Operation.view(ALL + "/:id", this::read),
                Operation.blocking(HttpMethod.POST, ALL + "/:id/stop", Permission.VIEW, call -> {
                    traces.find(call).stop();
                    return Reply.empty(204);
                }));
    }

    private Reply start(Call call) {
        var fields = new JsonFields(call.json(), "", Set.of("topic", "clientid", "seconds", "max_events"));
        String filter = fields.optionalText("topic");
        String clientId = fields.optionalText("clientid");
        if (filter == null && clientId == null) {
            throw ApiError.badRequest("topic or clientid is required");
        }
        var duration = Duration.ofSeconds(fields.number("seconds", 1, 3600, 60));
        int maxEvents = (int) fields.number("max_events", 1, MAX_EVENTS, MAX_EVENTS);
        return traces.add(call, admin.trace(filter, clientId, duration, maxEvents));
    }

    private JsonNode read(Call call) {
        Trace trace = traces.find(call);
        int from = (int) call.number("from", 0, MAX_EVENTS, 0);
        Optional<String> ending = trace.ending();
        List<TraceEvent> events = trace.events(from, EVENTS_AT_ONCE);
        return Json.object()
                .put("next", from + events.size())
                .put("ended", events.size() < EVENTS_AT_ONCE ? ending.orElse(null) : null)
                .set("data", Json.array(events.stream().map(TraceApi::write)));
    }

    private static ObjectNode write(TraceEvent event) {
        ObjectNode json = Json.object()
                .put("at", Json.time(event.atMillis()))
                .put("message", HexFormat.of().toHexDigits(event.fingerprint()))
                .put("topic", event.topic())
                .put("qos", event.qos())
                .put("clientid", event.clientId())
                .put("fate", EnumNames.of(event.fate()))
                .put("withheld", event.fate().isWithheld())
                .put("detail", event.detail());
        return MessageJson.putPayload(json, event.payloadStart(), event.payloadBytes());
    }
}
