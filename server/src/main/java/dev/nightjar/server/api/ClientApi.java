package dev.nightjar.server.api;

import com.fasterxml.jackson.databind.JsonNode;
import dev.nightjar.Admin;
import dev.nightjar.Nightjar;
import dev.nightjar.admin.SessionInfo;
import dev.nightjar.admin.SubscriptionInfo;
import dev.nightjar.server.http.ApiError;
import dev.nightjar.server.http.Call;
import dev.nightjar.server.http.Json;
import dev.nightjar.server.http.Operations;
import dev.nightjar.util.Text;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;

/** Lists clients, disconnects them and ends their sessions. */
record ClientApi(Nightjar broker) {
    static final String ONE = "/api/v5/clients/:clientid";

    void addTo(Operations api) {
        Admin admin = broker.admin();
        api.view("/api/v5/clients", call -> list(call, admin.sessions()));
        api.view("/api/v5/departures", call -> list(call, admin.departed().stream()));
        api.change("POST", "/api/v5/clients/kickout/bulk", call -> admin.endSessions(clientIds(call.json())));
        api.view(
                ONE,
                call -> ClientJson.of(broker, List.of(find(call))).findFirst().orElseThrow());
        api.change("DELETE", ONE, call -> admin.endSession(find(call).clientId()));
        api.change(
                "POST", ONE + "/disconnect", call -> admin.disconnect(find(call).clientId()));
        api.view(ONE + "/subscriptions", call -> {
            List<SubscriptionInfo> subscriptions =
                    admin.subscriptions(find(call).clientId());
            return call.rows().addAll(subscriptions.stream().map(SubscriptionApi::toJson));
        });
    }

    private Paging.Page list(Call call, Stream<SessionInfo> sessions) {
        var filter = new ClientFilter(call);
        List<String> fields = call.queryValues("fields").stream()
                .flatMap(names -> Stream.of(names.split(",", -1)))
                .toList();
        boolean all = fields.isEmpty() || fields.contains("all");
        Function<List<SessionInfo>, Stream<?>> toJson = page -> ClientJson.of(broker, page)
                .map(client -> all ? client : Json.tree(client).retain(fields));
        return Paging.of(call).cut(sessions.filter(filter), !filter.isFuzzy(), toJson);
    }

    SessionInfo find(Call call) {
        String id = call.path("clientid");
        return broker.admin()
                .session(id)
                .orElseThrow(() -> new ApiError(404, "CLIENTID_NOT_FOUND", "there is no client " + Text.quote(id)));
    }

    private static List<String> clientIds(JsonNode ids) {
        if (!ids.isArray() || !ids.valueStream().allMatch(JsonNode::isTextual)) {
            throw ApiError.badRequest("the body must be an array of client ids");
        }
        return ids.valueStream().map(JsonNode::textValue).toList();
    }
}
