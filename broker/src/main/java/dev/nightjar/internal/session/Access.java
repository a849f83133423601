package dev.nightjar.internal.session;

import dev.nightjar.access.Policy;
import dev.nightjar.api.Authenticator;
import dev.nightjar.api.Authorizer;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Who may connect through a listener, and what they may do.
 *
 * @param name what the stored sessions know the listener by
 * @param inProcess whether the clients are the embedding program itself, which no rule or client limit restrains
 */
public record Access(
        String name,
        @Nullable Authenticator authenticator,
        @Nullable Authorizer authorizer,
        @Nullable Policy policy,
        Quotas quotas,
        Restrictions restrictions,
        boolean inProcess) {
    public static Access forProgram() {
        return new Access("in-process", null, null, null, new Quotas(Map.of()), Restrictions.NONE, true);
    }
}
