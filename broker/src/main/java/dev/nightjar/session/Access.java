package dev.nightjar.session;

import dev.nightjar.api.Authenticator;
import dev.nightjar.api.Authorizer;
import org.jspecify.annotations.Nullable;

/**
 * Who may connect through a listener, and what they may do.
 *
 * @param inProcess whether the clients are the embedding program itself, which no rule or client limit restrains
 */
public record Access(
        @Nullable Authenticator authenticator, @Nullable Authorizer authorizer, boolean inProcess) {
    public static final Access IN_PROCESS = new Access(null, null, true);
}
