package dev.nightjar.internal.registry;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What the registry says about one client, apart from the rules for all. The rules are still encoded, since the commit
 * log's thread reads this and has no use for them.
 *
 * @param revision the registry's revision when this was read
 */
public record StoredAccess(
        long revision, @Nullable StoredUser user, byte @Nullable [] userRules, byte @Nullable [] clientRules) {
    /** The user name under which the rules for clients without an identity are stored. */
    public static final String ANONYMOUS = "(anonymous)";

    /** What a login was judged by, so that the state machine can tell whether that has changed since. */
    public record Stamp(long revision, int credentials) {}

    /** Tells whether the user, if there is one, may use a client id. */
    public boolean admits(String clientId) {
        return user == null || user.clientId() == null || user.clientId().equals(clientId);
    }

    public Stamp stamp() {
        return new Stamp(revision, credentialsOf(user));
    }

    /** Returns a number that changes with whatever decides whether a user may log in. */
    public static int credentialsOf(@Nullable StoredUser user) {
        return user == null ? 0 : Objects.hash(user.hash(), user.clientId());
    }
}
