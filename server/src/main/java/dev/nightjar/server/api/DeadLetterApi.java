package dev.nightjar.server.api;

import dev.nightjar.Admin;
import dev.nightjar.DeadLetters;
import dev.nightjar.admin.DeadLetter;
import dev.nightjar.server.http.ApiError;
import dev.nightjar.server.http.Call;
import dev.nightjar.server.http.Operations;
import dev.nightjar.server.http.Permission;
import dev.nightjar.server.http.Reply;
import dev.nightjar.server.routes.Routes;
import dev.nightjar.util.Text;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Lists, resends and deletes the dead letters of bridges and routes. */
record DeadLetterApi(Admin admin, Routes routes) {
    record LetterJson(String id, Instant at, String topic, String reason, boolean retried, MessageJson letter) {}

    void addTo(Operations api) {
        addTo(api, "/api/v5/bridges/:name/dead-letters", admin::deadLettersOfBridge);
        addTo(api, "/api/v5/routes/:name/dead-letters", routes::deadLettersOf);
    }

    private static void addTo(Operations api, String path, Function<String, Optional<DeadLetters>> byName) {
        Function<Call, DeadLetters> find = call -> byName.apply(call.path("name"))
                .orElseThrow(() -> ApiError.notFound("nothing is named " + Text.quote(call.path("name"))));
        api.view(path, call -> {
            var paging = Paging.of(call);
            Stream<DeadLetter> found = find.apply(call).list(call.query("id").orElse(null));
            return paging.page(found.skip(paging.offset()).map(DeadLetterApi::toJson), null);
        });
        Function<Call, Reply> resend =
                call -> Reply.json(200, Map.of("resent", find.apply(call).resend(id(call))));
        Function<Call, Reply> delete =
                call -> Reply.json(200, Map.of("deleted", find.apply(call).delete(id(call))));
        api.blocking("POST", path + "/resend", Permission.ADMINISTER, resend);
        api.blocking("DELETE", path, Permission.ADMINISTER, delete);
    }

    private static @Nullable String id(Call call) {
        call.allowOnly("id");
        return call.query("id").orElse(null);
    }

    private static LetterJson toJson(DeadLetter dead) {
        MessageJson message = MessageJson.of(dead.letter(), QueueApi.SHOWN_BYTES);
        return new LetterJson(dead.id(), dead.time(), dead.topic(), dead.reason(), dead.retried(), message);
    }
}
