package dev.nightjar.server.api;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.nightjar.DeadLetters;
import dev.nightjar.admin.DeadLetter;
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
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** Listing, resending and deleting the dead letters of bridges and routes. */
final class DeadLetterApi {
    private DeadLetterApi() {}

    /** Returns the operations for one kind of owner, whose letters are found by its name. */
    static List<Operation> operations(String ownerPath, Function<String, Optional<DeadLetters>> byName) {
        Function<Call, DeadLetters> letters = call -> byName.apply(call.path("name"))
                .orElseThrow(() -> ApiError.notFound("nothing is named " + Text.quote(call.path("name"))));
        String path = ownerPath + "/dead-letters";
        return List.of(
                Operation.view(path, call -> {
                    var paging = Paging.of(call);
                    return paging.wrap(letters.apply(call)
                            .list(id(call))
                            .skip(paging.offset())
                            .map(DeadLetterApi::write));
                }),
                change(
                        HttpMethod.POST,
                        path + "/resend",
                        "resent",
                        call -> letters.apply(call).resend(id(call))),
                change(
                        HttpMethod.DELETE,
                        path,
                        "deleted",
                        call -> letters.apply(call).delete(id(call))));
    }

    private static Operation change(HttpMethod method, String path, String counted, ToLongFunction<Call> action) {
        return Operation.blocking(method, path, Permission.ADMINISTER, call -> {
            call.allowOnly("id");
            return Reply.json(Json.object().put(counted, action.applyAsLong(call)));
        });
    }

    private static @Nullable String id(Call call) {
        return call.query("id").orElse(null);
    }

    private static ObjectNode write(DeadLetter letter) {
        return Json.object()
                .put("id", letter.id())
                .put("at", letter.time().toString())
                .put("topic", letter.topic())
                .put("reason", letter.reason())
                .put("retried", letter.retried())
                .set("letter", MessageJson.writeStart(letter.letter(), QueueApi.SHOWN_BYTES));
    }
}
