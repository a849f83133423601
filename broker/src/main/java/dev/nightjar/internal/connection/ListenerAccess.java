package dev.nightjar.internal.connection;

import dev.nightjar.access.ClientIdBinding;
import dev.nightjar.access.Policy;
import dev.nightjar.api.Authenticator;
import dev.nightjar.api.Authorizer;
import org.jspecify.annotations.Nullable;

/**
 * Who may connect through a listener, and what they may do.
 *
 * @param name what stored sessions know the listener by
 * @param flapping null unless clients that keep reconnecting are banned
 */
public record ListenerAccess(
        String name,
        @Nullable Authenticator authenticator,
        @Nullable Authorizer authorizer,
        @Nullable Policy policy,
        Quotas quotas,
        Restrictions restrictions,
        boolean userDatabase,
        ClientIdBinding clientIds,
        @Nullable Flapping flapping) {}
