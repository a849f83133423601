package dev.nightjar.server.api;

import static java.util.Objects.requireNonNull;

import dev.nightjar.Nightjar;
import dev.nightjar.server.http.ApiKeys;
import dev.nightjar.server.http.Fields;
import dev.nightjar.server.http.Guard;
import dev.nightjar.server.http.Json;
import dev.nightjar.server.http.Need;
import dev.nightjar.server.http.Operation;
import dev.nightjar.server.http.Reply;
import io.vertx.core.http.HttpMethod;
import java.util.List;
import java.util.Set;

/** Trades an API key, or the code of a one-time link, for a token. */
final class SigningIn {
    private SigningIn() {}

    static List<Operation> operations(Guard guard) {
        return List.of(
                Operation.instant(HttpMethod.POST, "/api/v5/login", Need.NOTHING, call -> {
                    var fields = new Fields(call.json(), "", Set.of("key", "code", "username", "password"));
                    String code = fields.optionalText("code");
                    String name = fields.optionalText("username");
                    ApiKeys.Key key = code != null
                            ? guard.redeem(code)
                            : guard.keyFor(name != null ? name + ":" + fields.text("password") : fields.text("key"));
                    return Reply.json(Json.object()
                            .put("token", guard.signIn(key))
                            .put("version", Nightjar.version())
                            .put("name", key.name())
                            .put("role", key.role().word()));
                }),
                Operation.instant(HttpMethod.POST, "/api/v5/logout", Need.ANY_KEY, call -> {
                    guard.signOut(requireNonNull(call.header("authorization")));
                    return Reply.empty(204);
                }));
    }
}
