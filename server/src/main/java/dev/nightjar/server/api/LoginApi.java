package dev.nightjar.server.api;

import static java.util.Objects.requireNonNull;

import dev.nightjar.Nightjar;
import dev.nightjar.server.http.ApiKeys;
import dev.nightjar.server.http.JsonFields;
import dev.nightjar.server.http.ApiAuth;
import dev.nightjar.server.http.Json;
import dev.nightjar.server.http.Permission;
import dev.nightjar.server.http.Operation;
import dev.nightjar.server.http.Reply;
import io.vertx.core.http.HttpMethod;
import java.util.List;
import java.util.Set;

/** Trades an API key, or the code of a one-time link, for a token. */
final class LoginApi {
    private LoginApi() {}

    static List<Operation> operations(ApiAuth auth) {
        return List.of(
                Operation.instant(HttpMethod.POST, "/api/v5/login", Permission.NOTHING, call -> {
                    var fields = new JsonFields(call.json(), "", Set.of("key", "code", "username", "password"));
                    String code = fields.optionalText("code");
                    String name = fields.optionalText("username");
                    ApiKeys.Key key = code != null
                            ? auth.redeem(code)
                            : auth.keyFor(name != null ? name + ":" + fields.text("password") : fields.text("key"));
                    return Reply.json(Json.object()
                            .put("token", auth.login(key))
                            .put("version", Nightjar.version())
                            .put("name", key.name())
                            .put("role", key.role().word()));
                }),
                Operation.instant(HttpMethod.POST, "/api/v5/logout", Permission.ANY_KEY, call -> {
                    auth.logout(requireNonNull(call.header("authorization")));
                    return Reply.empty(204);
                }));
    }
}
