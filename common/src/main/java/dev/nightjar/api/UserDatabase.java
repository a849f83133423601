package dev.nightjar.api;

import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The broker's own users, as an {@link Authenticator} sees them. On a listener without the user database there are none. */
public interface UserDatabase {
    /** Returns the hash of a user's password, if there is such a user. It blocks. */
    Optional<PasswordHash> hashOf(String user);

    /** Judges a user name and a password. An unknown user takes about as long as a wrong password. */
    Verdict verify(@Nullable String user, byte @Nullable [] password) throws InterruptedException;
}
