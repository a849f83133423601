package dev.nightjar.server.api;

import static java.nio.charset.StandardCharsets.UTF_8;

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
import java.util.HashSet;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;

/** Adds or replaces many users, from JSON or CSV with plain or hashed passwords. If one is not valid, none is stored. */
record UserImportApi(Users users, int passwordIterations) {
    private static final Set<String> FIELDS =
            Set.of("user_id", "password", "password_hash", "salt", "is_superuser", "clientid");
    private static final int USER_HEAP_BYTES = 800;

    /** EMQX's answer. Nightjar skips no user, and fails the whole call instead. */
    record ResultJson(long total, long success, long override, long skipped, long failed) {}

    void addTo(Operations api) {
        api.blocking("POST", UserApi.AUTHENTICATOR + "/import_users", Permission.ADMINISTER, this::importUsers);
    }

    private Reply importUsers(Call call) {
        UserApi.requireAuthenticator(call);
        call.allowOnly("type");
        var _ = call.choice("type", "plain", "hash"); // The fields say the same.
        var pending = new LinkedHashMap<User, Supplier<PasswordHash>>();
        var names = new HashSet<String>();
        UploadedRows.forEach(call, (row, place) -> {
            call.reserve(USER_HEAP_BYTES);
            var fields = new JsonFields(row, place + ".", FIELDS);
            try {
                User user = UserApi.read(fields);
                if (!names.add(user.name())) {
                    throw fields.invalid("user_id", Text.quote(user.name()) + " appears twice");
                }
                pending.put(user, hashOf(fields));
            } catch (IllegalArgumentException e) {
                throw ApiError.badRequest(place + ": " + e.getMessage());
            }
        });
        var all = new LinkedHashMap<User, PasswordHash>();
        pending.forEach((user, hash) -> all.put(user, hash.get()));
        long replaced = users.putAll(all);
        AuditLog.changed(
                call,
                "imported %d users, %d of them superusers, and replaced %d"
                        .formatted(
                                all.size(),
                                all.keySet().stream().filter(User::superuser).count(),
                                replaced));
        return Reply.json(200, new ResultJson(all.size(), all.size() - replaced, replaced, 0, 0));
    }

    /** Plain passwords are hashed only once all rows have been checked, since that is slow. */
    private Supplier<PasswordHash> hashOf(JsonFields fields) {
        String given = fields.optionalText("password_hash");
        if ((given == null) == (fields.find("password") == null)) {
            throw fields.invalid("password", "or password_hash is required, and not both");
        }
        if (given == null) {
            byte[] password = UserApi.password(fields);
            return () -> PasswordHash.create(password, passwordIterations, false);
        }
        try {
            byte[] salt =
                    Objects.requireNonNullElse(fields.optionalText("salt"), "").getBytes(UTF_8);
            PasswordHash hash = given.startsWith("$")
                    ? PasswordHash.parse(given)
                    : PasswordHash.ofSaltedSha(HexFormat.of().parseHex(given), salt);
            return () -> hash;
        } catch (IllegalArgumentException e) {
            throw fields.invalid(
                    "password_hash",
                    "must be a hash of Mosquitto, a bcrypt hash, or a SHA-256 or SHA-512 in hexadecimal");
        }
    }
}
