package dev.nightjar.server.api;

import com.fasterxml.jackson.databind.JsonNode;
import dev.nightjar.Admin;
import dev.nightjar.admin.SessionInfo;
import dev.nightjar.server.http.Call;
import dev.nightjar.server.http.Json;
import dev.nightjar.server.http.Permission;
import dev.nightjar.server.http.Operation;
import dev.nightjar.server.http.ApiError;
import dev.nightjar.server.http.Reply;
import dev.nightjar.util.Text;
import io.vertx.core.http.HttpMethod;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** Looking into the queue of a client, a bridge or a route, and emptying it. */
final class QueueApi {
    static final int SHOWN_BYTES = 4096;

    private final Admin admin;

    QueueApi(Admin admin) {
        this.admin = admin;
    }

    /** Returns the operations for one kind of owner, whose session a call names. */
    List<Operation> operations(String ownerPath, Function<Call, Optional<SessionInfo>> sessions) {
        Function<Call, SessionInfo> owner = call -> sessions.apply(call)
                .orElseThrow(() -> ApiError.notFound("there is no queue named " + Text.quote(call.path("name"))));
        return List.of(
                Operation.view(ownerPath + "/queue", call -> list(call, owner.apply(call))),
                Operation.blocking(HttpMethod.DELETE, ownerPath + "/queue", Permission.ADMINISTER, call -> {
                    call.allowOnly();
                    return Reply.json(Json.object()
                            .put(
                                    "purged",
                                    admin.purge(owner.apply(call).clientId()).orElse(0)));
                }));
    }

    private JsonNode list(Call call, SessionInfo session) {
        var paging = Paging.of(call);
        return Paging.counted(
                paging.wrap(admin.queue(session.clientId())
                        .skip(paging.offset())
                        .map(message -> MessageJson.writeStart(message, SHOWN_BYTES))),
                session.queued());
    }
}
