package dev.nightjar.server.api;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.nightjar.Nightjar;
import dev.nightjar.api.Probe;
import dev.nightjar.mqtt.codec.Subscription;
import dev.nightjar.server.http.Call;
import dev.nightjar.server.http.JsonFields;
import dev.nightjar.server.http.Json;
import dev.nightjar.server.http.Permission;
import dev.nightjar.server.http.Operation;
import dev.nightjar.server.http.ApiError;
import dev.nightjar.server.http.Reply;
import dev.nightjar.server.http.Role;
import io.vertx.core.http.HttpMethod;
import java.time.Duration;
import java.util.List;
import java.util.Set;

/** MQTT clients that live in the broker and are worked over HTTP. */
final class WorkbenchApi {
    private static final String ONE = "/api/v5/workbenches/:id";
    private static final Set<String> OPTIONS = Set.of("topic", "qos", "nl", "rap", "rh", "subid");

    private final Nightjar broker;
    private final KeyResources<Probe> probes = new KeyResources<>("workbench", 16, Duration.ofMinutes(2), Probe::close);

    WorkbenchApi(Nightjar broker) {
        this.broker = broker;
    }

    List<Operation> operations() {
        return List.of(
                Operation.instant(
                        HttpMethod.POST,
                        "/api/v5/workbenches",
                        Permission.VIEW,
                        call -> probes.add(call, broker.probe("console"))),
                Operation.instant(HttpMethod.DELETE, ONE, Permission.VIEW, call -> {
                    probes.find(call);
                    probes.remove(call.path("id"));
                    return Reply.empty(204);
                }),
                Operation.view(ONE + "/messages", this::take),
                Operation.blocking(HttpMethod.POST, ONE + "/subscriptions", Permission.VIEW, this::subscribe),
                Operation.instant(HttpMethod.DELETE, ONE + "/subscriptions", Permission.VIEW, call -> {
                    probes.find(call)
                            .unsubscribe(
                                    call.query("topic").orElseThrow(() -> ApiError.badRequest("topic is required")));
                    return Reply.empty(204);
                }),
                Operation.blocking(
                        HttpMethod.POST,
                        ONE + "/publish",
                        Permission.ADMINISTER,
                        call -> PublishApi.one(call, probes.find(call).sender()).join()));
    }

    private Reply subscribe(Call call) {
        var fields = new JsonFields(call.json(), "", OPTIONS);
        String filter = fields.text("topic");
        if (Subscription.topicFilter(filter).startsWith("$reply/")) {
            throw new ApiError(403, "FORBIDDEN_TOPIC", "topics under $reply/ are for their owners to subscribe to");
        }
        if (Subscription.isShared(filter) && call.key().role() != Role.ADMINISTRATOR) {
            throw new ApiError(
                    403,
                    "UNAUTHORIZED_ROLE",
                    "a shared subscription takes messages from its group, so a viewer may have none");
        }
        probes.find(call)
                .subscribe(
                        filter,
                        (int) fields.number("qos", 0, 2, 0),
                        fields.number("nl", 0, 1, 0) == 1,
                        fields.number("rap", 0, 1, 0) == 1,
                        (int) fields.number("rh", 0, 2, 0),
                        (int) fields.number("subid", 0, 0xFFF_FFFF, 0))
                .join();
        return Reply.empty(204);
    }

    private JsonNode take(Call call) {
        Probe.Catch taken = probes.find(call).take();
        return Json.object()
                .put("skipped", taken.skipped())
                .set("data", Json.array(taken.arrivals().stream().map(WorkbenchApi::write)));
    }

    private static ObjectNode write(Probe.Arrival arrival) {
        ObjectNode json =
                MessageJson.write(arrival.message(), arrival.payloadBytes()).put("at", Json.time(arrival.atMillis()));
        arrival.identifiers().forEach(json.putArray("subids")::add);
        return json;
    }
}
