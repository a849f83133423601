package dev.nightjar.server.api;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.nightjar.Admin;
import dev.nightjar.admin.Fate;
import dev.nightjar.admin.Trace;
import dev.nightjar.admin.TraceEvent;
import dev.nightjar.server.http.ApiError;
import dev.nightjar.server.http.Call;
import dev.nightjar.server.http.JsonFields;
import dev.nightjar.server.http.Operations;
import dev.nightjar.server.http.Permission;
import dev.nightjar.server.http.Reply;
import java.time.Duration;
import java.time.Instant;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Starts, reads and stops traces. */
final class TraceApi {
    private static final String ALL = "/api/v5/traces";
    private static final int MAX_EVENTS = 10_000;
    private static final int EVENTS_AT_ONCE = 1000;

    record EventsJson(int next, @Nullable String ended, List<EventJson> data) {}

    record EventJson(
            Instant at,
            String message,
            String topic,
            int qos,
            String clientid,
            Fate fate,
            boolean withheld,
            String detail,
            @JsonUnwrapped MessageJson.Payload payload) {}

    private final Admin admin;
    private final KeyResources<Trace> traces = new KeyResources<>("trace", 4, Duration.ofHours(2), Trace::stop);

    TraceApi(Admin admin) {
        this.admin = admin;
    }

    void addTo(Operations api) {
        api.blocking("POST", ALL, Permission.VIEW, this::start);
        api.view(ALL + "/:id", this::read);
        api.blocking("POST", ALL + "/:id/stop", Permission.VIEW, call -> {
            traces.find(call).stop();
            return Reply.empty(204);
        });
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

    private EventsJson read(Call call) {
        Trace trace = traces.find(call);
        int from = (int) call.number("from", 0, MAX_EVENTS, 0);
        Optional<String> ending = trace.ending();
        List<TraceEvent> events = trace.events(from, EVENTS_AT_ONCE);
        String ended = events.size() < EVENTS_AT_ONCE ? ending.orElse(null) : null;
        return new EventsJson(
                from + events.size(),
                ended,
                events.stream().map(TraceApi::toJson).toList());
    }

    private static EventJson toJson(TraceEvent event) {
        return new EventJson(
                Instant.ofEpochMilli(event.atMillis()),
                HexFormat.of().toHexDigits(event.fingerprint()),
                event.topic(),
                event.qos(),
                event.clientId(),
                event.fate(),
                event.fate().isWithheld(),
                event.detail(),
                MessageJson.Payload.of(event.payloadStart(), event.payloadBytes()));
    }
}
