package dev.nightjar.server.api;

import com.fasterxml.jackson.databind.JsonNode;
import dev.nightjar.Admin;
import dev.nightjar.Nightjar;
import dev.nightjar.admin.SessionInfo;
import dev.nightjar.server.http.Call;
import dev.nightjar.server.http.Operation;
import dev.nightjar.server.http.ApiError;
import dev.nightjar.util.Text;
import io.vertx.core.http.HttpMethod;
import java.util.List;
import java.util.stream.Stream;

/** Looking at clients, and ending their connections and sessions. */
final class ClientApi {
    private static final String ONE = "/api/v5/clients/:clientid";

    private final Admin admin;
    private final ClientJson json;

    ClientApi(Nightjar broker) {
        admin = broker.admin();
        json = new ClientJson(broker);
    }

    List<Operation> operations() {
        return List.of(
                Operation.view("/api/v5/clients", call -> list(call, admin.sessions())),
                Operation.view("/api/v5/departures", call -> list(call, admin.departed().stream())),
                Operation.act(HttpMethod.POST, "/api/v5/clients/kickout/bulk", this::endAll),
                Operation.view(
                        ONE, call -> json.write(List.of(find(call))).findFirst().orElseThrow()),
                Operation.act(
                        HttpMethod.DELETE,
                        ONE,
                        call -> admin.endSession(find(call).clientId())),
                Operation.act(
                        HttpMethod.POST,
                        ONE + "/disconnect",
                        call -> admin.disconnect(find(call).clientId())),
                Operation.view(
                        ONE + "/subscriptions",
                        call -> call.rows()
                                .addAll(admin.subscriptions(find(call).clientId()).stream()
                                        .map(SubscriptionApi::write))));
    }

    private JsonNode list(Call call, Stream<SessionInfo> sessions) {
        var filter = new ClientFilter(call);
        List<String> fields = call.queryValues("fields").stream()
                .flatMap(names -> Stream.of(names.split(",", -1)))
                .toList();
        boolean all = fields.isEmpty() || fields.contains("all");
        return Paging.of(call)
                .cut(
                        sessions.filter(filter),
                        !filter.isFuzzy(),
                        page -> json.write(page).map(client -> all ? client : client.retain(fields)));
    }

    SessionInfo find(Call call) {
        String id = call.path("clientid");
        return admin.session(id)
                .orElseThrow(() -> new ApiError(404, "CLIENTID_NOT_FOUND", "there is no client " + Text.quote(id)));
    }

    private void endAll(Call call) {
        JsonNode ids = call.json();
        if (!ids.isArray() || !ids.valueStream().allMatch(JsonNode::isTextual)) {
            throw ApiError.badRequest("the body must be an array of client ids");
        }
        admin.endSessions(ids.valueStream().map(JsonNode::textValue).toList());
    }
}
