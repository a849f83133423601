package dev.nightjar.server.api;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.nightjar.Nightjar;
import dev.nightjar.api.Probe;
import dev.nightjar.mqtt.TopicFilter;
import dev.nightjar.server.http.ApiError;
import dev.nightjar.server.http.Call;
import dev.nightjar.server.http.JsonFields;
import dev.nightjar.server.http.Operations;
import dev.nightjar.server.http.Permission;
import dev.nightjar.server.http.Reply;
import dev.nightjar.server.http.Role;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Set;

/** The console's test clients, which run inside the broker and are controlled over HTTP. */
final class WorkbenchApi {
    private static final String ONE = "/api/v5/workbenches/:id";
    private static final Set<String> OPTIONS = Set.of("topic", "qos", "nl", "rap", "rh", "subid");

    record MessagesJson(boolean skipped, List<ReceivedJson> data) {}

    record ReceivedJson(@JsonUnwrapped MessageJson message, Instant at, List<Integer> subids) {}

    private final Nightjar broker;
    private final KeyResources<Probe> probes = new KeyResources<>("workbench", 16, Duration.ofMinutes(2), Probe::close);

    WorkbenchApi(Nightjar broker) {
        this.broker = broker;
    }

    void addTo(Operations api) {
        api.instant("POST", "/api/v5/workbenches", Permission.VIEW, call -> probes.add(call, broker.probe("console")));
        api.instant("DELETE", ONE, Permission.VIEW, call -> {
            probes.find(call);
            probes.remove(call.path("id"));
            return Reply.empty(204);
        });
        api.view(ONE + "/messages", this::take);
        api.blocking("POST", ONE + "/subscriptions", Permission.VIEW, this::subscribe);
        api.instant("DELETE", ONE + "/subscriptions", Permission.VIEW, call -> {
            Probe probe = probes.find(call);
            probe.unsubscribe(call.query("topic").orElseThrow(() -> ApiError.badRequest("topic is required")));
            return Reply.empty(204);
        });
        api.blocking(
                "POST",
                ONE + "/publish",
                Permission.ADMINISTER,
                call -> PublishApi.one(call, probes.find(call).sender()).join());
    }

    private Reply subscribe(Call call) {
        var fields = new JsonFields(call.json(), "", OPTIONS);
        TopicFilter filter = TopicFilter.of(fields.text("topic"));
        if (filter.withoutShareName().startsWith("$reply/")) {
            throw new ApiError(403, "FORBIDDEN_TOPIC", "topics under $reply/ are for their owners to subscribe to");
        }
        if (filter.isShared() && call.key().role() != Role.ADMINISTRATOR) {
            throw new ApiError(
                    403,
                    "UNAUTHORIZED_ROLE",
                    "a shared subscription takes messages from its group, so a viewer may have none");
        }
        Probe probe = probes.find(call);
        int qos = (int) fields.number("qos", 0, 2, 0);
        boolean noLocal = fields.number("nl", 0, 1, 0) == 1;
        boolean retainAsPublished = fields.number("rap", 0, 1, 0) == 1;
        int retainHandling = (int) fields.number("rh", 0, 2, 0);
        int identifier = (int) fields.number("subid", 0, 0xFFF_FFFF, 0);
        probe.subscribe(filter.toString(), qos, noLocal, retainAsPublished, retainHandling, identifier)
                .join();
        return Reply.empty(204);
    }

    private MessagesJson take(Call call) {
        Probe.Catch taken = probes.find(call).take();
        return new MessagesJson(
                taken.skipped(),
                taken.arrivals().stream().map(WorkbenchApi::toJson).toList());
    }

    private static ReceivedJson toJson(Probe.Arrival arrival) {
        MessageJson message = MessageJson.ofTruncated(arrival.message(), arrival.payloadBytes());
        return new ReceivedJson(message, Instant.ofEpochMilli(arrival.atMillis()), arrival.identifiers());
    }
}
