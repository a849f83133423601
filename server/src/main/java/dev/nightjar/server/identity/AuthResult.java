package dev.nightjar.server.identity;

import dev.nightjar.access.Rules;
import dev.nightjar.api.Client;
import dev.nightjar.api.Verdict;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The result of a successful login, which stays attached to the client.
 *
 * @param stillValid tells whether the credentials are still good after files were reloaded
 * @param rules the client's own rules, which come before those of the ACL file
 */
record AuthResult(BooleanSupplier stillValid, @Nullable Rules rules) {
    static final AuthResult PLAIN = new AuthResult(() -> true, null);

    private static final String UNNAMED = "(unnamed)";

    static AuthResult of(Client client) {
        return client.attachment() instanceof AuthResult result ? result : PLAIN;
    }

    Verdict.Allow allow(@Nullable String name) {
        return (name == null ? Verdict.allowAnonymously() : Verdict.allowAs(name)).attach(this);
    }

    /** Even without a name the client gets an identity, so that anonymous clients cannot take over its session. */
    Verdict.Allow allowAuthenticated(@Nullable String name) {
        return allow(name == null ? UNNAMED : name);
    }

    static @Nullable String nameOf(Client client) {
        return UNNAMED.equals(client.identity()) ? null : client.identity();
    }

    AuthResult and(BooleanSupplier alsoHolds) {
        return new AuthResult(() -> stillValid.getAsBoolean() && alsoHolds.getAsBoolean(), rules);
    }
}
