package dev.nightjar.server.api;

import static java.util.Objects.requireNonNull;

import dev.nightjar.Nightjar;
import dev.nightjar.server.http.ApiAuth;
import dev.nightjar.server.http.ApiKeys;
import dev.nightjar.server.http.Call;
import dev.nightjar.server.http.JsonFields;
import dev.nightjar.server.http.Operations;
import dev.nightjar.server.http.Permission;
import dev.nightjar.server.http.Reply;
import dev.nightjar.server.http.Role;
import java.util.Set;

/** Exchanges an API key, or the code of a one-time link, for a Bearer token. */
record LoginApi(ApiAuth auth) {
    record LoginJson(String token, String version, String name, Role role) {}

    void addTo(Operations api) {
        api.instant("POST", "/api/v5/login", Permission.NOTHING, this::login);
        api.instant("POST", "/api/v5/logout", Permission.ANY_KEY, call -> {
            auth.logout(requireNonNull(call.header("authorization")));
            return Reply.empty(204);
        });
    }

    private Reply login(Call call) {
        var fields = new JsonFields(call.json(), "", Set.of("key", "code", "username", "password"));
        String code = fields.optionalText("code");
        String name = fields.optionalText("username");
        ApiKeys.Key key = code != null
                ? auth.redeem(code)
                : auth.keyFor(name != null ? name + ":" + fields.text("password") : fields.text("key"));
        return Reply.json(200, new LoginJson(auth.login(key), Nightjar.version(), key.name(), key.role()));
    }
}
