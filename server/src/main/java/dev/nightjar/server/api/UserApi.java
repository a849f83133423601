package dev.nightjar.server.api;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.nightjar.Users;
import dev.nightjar.admin.User;
import dev.nightjar.api.PasswordHash;
import dev.nightjar.server.http.ApiError;
import dev.nightjar.server.http.AuditLog;
import dev.nightjar.server.http.Call;
import dev.nightjar.server.http.JsonFields;
import dev.nightjar.server.http.Operations;
import dev.nightjar.server.http.Permission;
import dev.nightjar.server.http.Reply;
import dev.nightjar.util.Text;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Manages the users of the built-in database, on EMQX's paths. */
record UserApi(Users users, int passwordIterations) {
    static final String AUTHENTICATOR = "/api/v5/authentication/:id";

    private static final String ID = "password_based:built_in_database";
    private static final String ALL = AUTHENTICATOR + "/users";
    private static final String ONE = ALL + "/:user_id";
    private static final Set<String> FIELDS = Set.of("user_id", "password", "is_superuser", "clientid");

    @JsonInclude(JsonInclude.Include.NON_NULL)
    record UserJson(
            String userId, boolean isSuperuser, @Nullable String clientid) {
        static UserJson of(User user) {
            return new UserJson(user.name(), user.superuser(), user.clientId());
        }
    }

    void addTo(Operations api) {
        api.view(ALL, this::list);
        api.blocking("POST", ALL, Permission.ADMINISTER, this::add);
        api.view(ONE, call -> UserJson.of(users.find(name(call)).orElseThrow(() -> notFound(call))));
        api.blocking("PUT", ONE, Permission.ADMINISTER, this::update);
        api.change("DELETE", ONE, call -> {
            if (!users.delete(name(call))) {
                throw notFound(call);
            }
            AuditLog.changed(call, "deleted the user " + Text.quote(name(call)));
        });
    }

    static void requireAuthenticator(Call call) {
        if (!call.path("id").equals(ID)) {
            throw ApiError.notFound("the only authenticator with users is " + ID);
        }
    }

    private static String name(Call call) {
        requireAuthenticator(call);
        return call.path("user_id");
    }

    private static ApiError notFound(Call call) {
        return ApiError.notFound("there is no user " + Text.quote(name(call)));
    }

    private Paging.Page list(Call call) {
        requireAuthenticator(call);
        Optional<String> part = call.query("like_user_id");
        Optional<Boolean> superuser =
                call.choice("is_superuser", "true", "false").map(Boolean::valueOf);
        Stream<User> found = users.list()
                .filter(user -> part.map(user.name()::contains).orElse(true)
                        && superuser.orElse(user.superuser()) == user.superuser());
        var paging = Paging.of(call);
        return paging.page(
                found.skip(paging.offset()).map(UserJson::of),
                part.isEmpty() && superuser.isEmpty() ? users.count() : null);
    }

    private Reply add(Call call) {
        requireAuthenticator(call);
        call.allowOnly();
        var fields = new JsonFields(call.json(), "", FIELDS);
        User user = read(fields);
        if (!users.add(user, PasswordHash.create(password(fields), passwordIterations, false))) {
            throw ApiError.alreadyExists("there is a user " + Text.quote(user.name()) + " already");
        }
        AuditLog.changed(call, "added the " + (user.superuser() ? "superuser " : "user ") + Text.quote(user.name()));
        return Reply.json(201, UserJson.of(user));
    }

    static User read(JsonFields fields) {
        return Users.check(new User(fields.text("user_id"), fields.flag("is_superuser"), clientId(fields)));
    }

    private static @Nullable String clientId(JsonFields fields) {
        return Optional.ofNullable(fields.optionalText("clientid"))
                .filter(id -> !id.isEmpty())
                .orElse(null);
    }

    static byte[] password(JsonFields fields) {
        byte[] password = fields.text("password").getBytes(UTF_8);
        if (password.length == 0 || password.length > 0xFFFF) {
            throw fields.invalid("password", "must have 1 to 65,535 bytes");
        }
        return password;
    }

    private Reply update(Call call) {
        call.allowOnly();
        String name = name(call);
        var fields = new JsonFields(call.json(), "", FIELDS);
        if (!Objects.requireNonNullElse(fields.optionalText("user_id"), name).equals(name)) {
            throw fields.invalid("user_id", "cannot be changed");
        }
        PasswordHash hash = fields.find("password") == null ? null : newHash(name, password(fields));
        UnaryOperator<User> change = old -> new User(
                name,
                fields.find("is_superuser") == null ? old.superuser() : fields.flag("is_superuser"),
                fields.find("clientid") == null ? old.clientId() : clientId(fields));
        User user = users.update(name, change, hash).orElseThrow(() -> notFound(call));
        AuditLog.changed(
                call,
                "changed " + (hash == null ? "" : "the password of ")
                        + (user.superuser() ? "the superuser " : "the user ") + Text.quote(name));
        return Reply.json(200, UserJson.of(user));
    }

    /** Returns null if the password is the same. EMQX's callers send it with every change, which must not disconnect the user. */
    private @Nullable PasswordHash newHash(String name, byte[] password) {
        try {
            return users.hasPassword(name, password) ? null : PasswordHash.create(password, passwordIterations, false);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw ApiError.unavailable("the broker is shutting down");
        }
    }
}
