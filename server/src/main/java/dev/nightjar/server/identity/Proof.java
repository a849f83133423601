package dev.nightjar.server.identity;

import dev.nightjar.access.Rules;
import dev.nightjar.api.Client;
import dev.nightjar.api.Verdict;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * What a login established. It stays attached to the client.
 *
 * @param holds tells whether the credentials are still good after files were reloaded
 * @param rules the client's own rules, which come before those of the ACL file
 */
record Proof(BooleanSupplier holds, @Nullable Rules rules) {
    static final Proof PLAIN = new Proof(() -> true, null);

    private static final String UNNAMED = "(unnamed)";

    static Proof of(Client client) {
        return client.attachment() instanceof Proof proof ? proof : PLAIN;
    }

    Verdict.Allow admit(@Nullable String name) {
        return (name == null ? Verdict.allowAnonymously() : Verdict.allowAs(name)).attach(this);
    }

    /** Admits a client that has proved itself. Even without a name, its session must be safe from anonymous clients. */
    Verdict.Allow admitProven(@Nullable String name) {
        return admit(name == null ? UNNAMED : name);
    }

    static @Nullable String nameOf(Client client) {
        return UNNAMED.equals(client.identity()) ? null : client.identity();
    }

    Proof and(BooleanSupplier alsoHolds) {
        return new Proof(() -> holds.getAsBoolean() && alsoHolds.getAsBoolean(), rules);
    }
}
