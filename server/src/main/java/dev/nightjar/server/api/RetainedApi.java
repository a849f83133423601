package dev.nightjar.server.api;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.nightjar.Admin;
import dev.nightjar.admin.RetainedInfo;
import dev.nightjar.server.http.Call;
import dev.nightjar.server.http.Json;
import dev.nightjar.server.http.Operation;
import dev.nightjar.server.http.ApiError;
import dev.nightjar.util.Text;
import io.vertx.core.http.HttpMethod;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.UUID;

/** Reading and deleting retained messages. */
final class RetainedApi {
    private static final String ALL = "/api/v5/mqtt/retainer/messages";
    private static final String ONE = "/api/v5/mqtt/retainer/message/:topic";
    private static final int SHOWN_BYTES = 1 << 20;

    private final Admin admin;

    RetainedApi(Admin admin) {
        this.admin = admin;
    }

    List<Operation> operations() {
        return List.of(
                Operation.view(ALL, this::list),
                Operation.act(
                        HttpMethod.DELETE,
                        ALL,
                        call -> admin.deleteRetained(call.query("topic").orElse(null)),
                        "topic"),
                Operation.view(ONE, call -> detail(find(call))),
                Operation.act(HttpMethod.DELETE, ONE, call -> {
                    find(call);
                    if (admin.deleteRetained(call.path("topic")) == 0) {
                        throw ApiError.notFound(
                                "only dead letters are retained there; delete them at their bridge or route");
                    }
                }));
    }

    private JsonNode list(Call call) {
        var paging = Paging.of(call);
        String filter = call.query("topic").orElse(null);
        ObjectNode page =
                paging.wrap(admin.retained(filter, paging.offset()).map(RetainedApi::summary));
        return filter == null ? Paging.counted(page, admin.retainedCount()) : page;
    }

    /** As in EMQX, the topic may be a filter, and then the first match is found. */
    private RetainedInfo find(Call call) {
        String topic = call.path("topic");
        return admin.retained(topic, 0)
                .findFirst()
                .orElseThrow(() -> ApiError.notFound("nothing is retained at " + Text.quote(topic)));
    }

    private static ObjectNode summary(RetainedInfo retained) {
        String topic = retained.message().topic();
        UUID id = UUID.nameUUIDFromBytes((retained.publishedAtMillis() + topic).getBytes(UTF_8));
        return Json.object()
                .put("msgid", id.toString().replace("-", "").toUpperCase(Locale.ROOT))
                .put("topic", topic)
                .put("qos", retained.message().qos())
                .put("publish_at", Json.time(retained.publishedAtMillis()))
                .put("from_clientid", retained.clientId())
                .put("from_username", Objects.toString(retained.username(), ""));
    }

    private static ObjectNode detail(RetainedInfo retained) {
        byte[] payload = retained.message().payload();
        ObjectNode json = summary(retained)
                .put("payload_size", payload.length)
                .set("properties", MessageJson.properties(retained.message()));
        return payload.length > SHOWN_BYTES ? json : json.put("payload", payload);
    }
}
