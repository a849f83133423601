package dev.nightjar.admin;

import org.jspecify.annotations.Nullable;

/**
 * A user of the built-in database, without its password.
 *
 * @param superuser whether it is exempt from all access rules
 * @param clientId the only client id that it may use, or null for any
 */
public record User(String name, boolean superuser, @Nullable String clientId) {
    /** Describes a user that is bound by the access rules, and may use any client id. */
    public static User named(String name) {
        return new User(name, false, null);
    }
}
