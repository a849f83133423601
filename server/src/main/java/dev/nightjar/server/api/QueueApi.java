package dev.nightjar.server.api;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.nightjar.Admin;
import dev.nightjar.admin.QueueInfo;
import dev.nightjar.admin.SessionInfo;
import dev.nightjar.admin.StoreForecast;
import dev.nightjar.api.Message;
import dev.nightjar.server.http.ApiError;
import dev.nightjar.server.http.Call;
import dev.nightjar.server.http.Operations;
import dev.nightjar.server.http.Permission;
import dev.nightjar.server.http.Reply;
import dev.nightjar.util.Text;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Lists and purges the queue of a client, a bridge or a route, and forecasts when queues will fill the store. */
record QueueApi(Admin admin, ClientApi clients) {
    static final int SHOWN_BYTES = 4096;
    private static final int MAX_LISTED = 100;

    record ForecastJson(
            long storeBytes,
            long storeCapacityBytes,
            double bytesPerSecond,
            @Nullable Long secondsUntilRefusals,
            @Nullable Long secondsUntilFull,
            List<QueueJson> data) {}

    /** The kind has another name in the API, so this one replaces the queue's own. */
    record QueueJson(
            String kind,
            @JsonUnwrapped @JsonIgnoreProperties("kind") QueueInfo queue) {}

    void addTo(Operations api) {
        addTo(api, ClientApi.ONE + "/queue", clients::find);
        addTo(api, "/api/v5/bridges/:name/queue", call -> find(call, Admin::bridgeId));
        addTo(api, "/api/v5/routes/:name/queue", call -> find(call, Admin::feedId));
        api.view("/api/v5/queues", this::forecast);
    }

    private void addTo(Operations api, String path, Function<Call, SessionInfo> owner) {
        api.view(path, call -> list(call, owner.apply(call)));
        api.blocking("DELETE", path, Permission.ADMINISTER, call -> {
            call.allowOnly();
            String id = owner.apply(call).clientId();
            return Reply.json(200, Map.of("purged", admin.purge(id).orElse(0)));
        });
    }

    private SessionInfo find(Call call, UnaryOperator<String> sessionId) {
        String name = call.path("name");
        return admin.session(sessionId.apply(name))
                .orElseThrow(() -> ApiError.notFound("there is no queue named " + Text.quote(name)));
    }

    private Paging.Page list(Call call, SessionInfo session) {
        var paging = Paging.of(call);
        Stream<Message> messages = admin.queue(session.clientId()).skip(paging.offset());
        return paging.page(messages.map(message -> MessageJson.of(message, SHOWN_BYTES)), session.queued());
    }

    private ForecastJson forecast(Call call) {
        call.allowOnly();
        StoreForecast store = admin.forecast(MAX_LISTED);
        return new ForecastJson(
                store.usedBytes(),
                store.capacityBytes(),
                store.bytesPerSecond(),
                boxed(store.secondsUntilRefusals()),
                boxed(store.secondsUntilFull()),
                store.queues().stream()
                        .map(queue -> new QueueJson(queue.kind().word(), queue))
                        .toList());
    }

    private static @Nullable Long boxed(OptionalLong seconds) {
        return seconds.isPresent() ? seconds.getAsLong() : null;
    }
}
