package dev.nightjar.admin;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A ban on clients.
 *
 * @param who what the kind compares with
 * @param by who made the ban
 * @param until when it ends, or null for never
 */
public record Ban(
        Kind kind,
        String who,
        String by,
        String reason,
        Instant at,
        @Nullable Instant until) {
    /** What a ban looks at. */
    public enum Kind {
        CLIENT_ID,
        /** The identity, or the user name in the CONNECT. */
        USER,
        /** An IP address. */
        ADDRESS,
        /** A range of addresses, such as {@code 192.0.2.0/24}. */
        NETWORK,
        /** A regular expression that is found anywhere in the client id. */
        CLIENT_ID_PATTERN,
        /** A regular expression that is found anywhere in the identity or the user name. */
        USER_PATTERN
    }

    /** Describes a ban that begins now, and ends at a time or, with null, never. */
    public static Ban of(Kind kind, String who, @Nullable Instant until) {
        return new Ban(kind, who, "", "", Instant.now(), until);
    }
}
