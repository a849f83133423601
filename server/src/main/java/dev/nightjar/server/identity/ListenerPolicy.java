package dev.nightjar.server.identity;

import dev.nightjar.access.Action;
import dev.nightjar.access.Policy;
import dev.nightjar.access.Rules;
import dev.nightjar.api.Client;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Puts a client's own rules, from its JWT or the authentication service, before the stored ones and those of the ACL file. */
public record ListenerPolicy(@Nullable Supplier<AclFile> file, boolean identifies, boolean userDatabase)
        implements Policy {
    /** Mosquitto grants every subscription, and checks each delivery. */
    private static final Rules ANY_SUBSCRIPTION =
            Rules.builder().allowEverywhere(Action.SUBSCRIBE).build();

    @Override
    public Rules rulesFor(Client client) {
        return rulesFor(client, Rules.NONE, Rules.ALL);
    }

    @Override
    public Rules rulesFor(Client client, Rules stored, Rules otherwise) {
        Rules own = AuthResult.of(client).rules();
        Rules first = own != null ? own.then(stored) : stored.then(file == null ? otherwise : ANY_SUBSCRIPTION);
        // As in Mosquitto, a listener without authentication trusts the user name in CONNECT.
        return file == null
                ? first
                : first.then(
                        file.get().rulesFor(client.id(), identifies ? AuthResult.nameOf(client) : client.username()));
    }

    @Override
    public boolean appliesOffline(Client client) {
        return (file != null || userDatabase) && AuthResult.of(client).rules() == null;
    }
}
