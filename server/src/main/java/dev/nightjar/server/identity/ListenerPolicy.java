package dev.nightjar.server.identity;

import dev.nightjar.access.Action;
import dev.nightjar.access.Policy;
import dev.nightjar.access.Rules;
import dev.nightjar.api.Client;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Puts a client's own rules, from its JWT or the authentication service, before those of the listener's ACL file. */
public record ListenerPolicy(@Nullable Supplier<AclFile> file, boolean identifies) implements Policy {
    /** Mosquitto grants every subscription, and checks each delivery. */
    private static final Rules ANY_SUBSCRIPTION =
            Rules.builder().allowEverywhere(Action.SUBSCRIBE).build();

    @Override
    public Rules rulesFor(Client client) {
        Rules own = AuthResult.of(client).rules();
        if (file == null) {
            return own != null ? own : Rules.ALL;
        }
        // As in Mosquitto, a listener without authentication trusts the user name in CONNECT.
        Rules listed = file.get().rulesFor(client.id(), identifies ? AuthResult.nameOf(client) : client.username());
        return (own != null ? own : ANY_SUBSCRIPTION).then(listed);
    }

    @Override
    public boolean appliesOffline(Client client) {
        return file != null && AuthResult.of(client).rules() == null;
    }
}
