package dev.nightjar.server.api;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.nightjar.Admin;
import dev.nightjar.admin.RetainedInfo;
import dev.nightjar.api.Message;
import dev.nightjar.server.http.ApiError;
import dev.nightjar.server.http.Call;
import dev.nightjar.server.http.Operations;
import dev.nightjar.util.Text;
import java.time.Instant;
import java.util.Locale;
import java.util.Objects;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Reads and deletes retained messages. */
record RetainedApi(Admin admin) {
    private static final String ALL = "/api/v5/mqtt/retainer/messages";
    private static final String ONE = "/api/v5/mqtt/retainer/message/:topic";
    private static final int SHOWN_BYTES = 1 << 20;

    record SummaryJson(
            String msgid, String topic, int qos, Instant publishAt, String fromClientid, String fromUsername) {}

    @JsonInclude(JsonInclude.Include.NON_NULL)
    record DetailJson(
            @JsonUnwrapped SummaryJson summary,
            int payloadSize,
            MessageJson.Properties properties,
            byte @Nullable [] payload) {}

    void addTo(Operations api) {
        api.view(ALL, this::list);
        api.change(
                "DELETE", ALL, call -> admin.deleteRetained(call.query("topic").orElse(null)), "topic");
        api.view(ONE, call -> detail(find(call)));
        api.change("DELETE", ONE, call -> {
            find(call);
            if (admin.deleteRetained(call.path("topic")) == 0) {
                throw ApiError.notFound("only dead letters are retained there; delete them at their bridge or route");
            }
        });
    }

    private Paging.Page list(Call call) {
        var paging = Paging.of(call);
        String filter = call.query("topic").orElse(null);
        Long count = filter == null ? admin.retainedCount() : null;
        return paging.page(admin.retained(filter, paging.offset()).map(RetainedApi::summary), count);
    }

    /** As in EMQX, the topic may be a filter, and then the first match is found. */
    private RetainedInfo find(Call call) {
        String topic = call.path("topic");
        return admin.retained(topic, 0)
                .findFirst()
                .orElseThrow(() -> ApiError.notFound("nothing is retained at " + Text.quote(topic)));
    }

    private static SummaryJson summary(RetainedInfo retained) {
        Message message = retained.message();
        UUID uuid = UUID.nameUUIDFromBytes((retained.publishedAtMillis() + message.topic()).getBytes(UTF_8));
        String id = uuid.toString().replace("-", "").toUpperCase(Locale.ROOT);
        Instant time = Instant.ofEpochMilli(retained.publishedAtMillis());
        String username = Objects.toString(retained.username(), "");
        return new SummaryJson(id, message.topic(), message.qos(), time, retained.clientId(), username);
    }

    private static DetailJson detail(RetainedInfo retained) {
        byte[] payload = retained.message().payload();
        byte[] shown = payload.length > SHOWN_BYTES ? null : payload;
        return new DetailJson(summary(retained), payload.length, MessageJson.Properties.of(retained.message()), shown);
    }
}
