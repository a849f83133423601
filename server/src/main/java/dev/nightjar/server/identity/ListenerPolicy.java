package dev.nightjar.server.identity;

import dev.nightjar.access.Action;
import dev.nightjar.access.Policy;
import dev.nightjar.access.Rules;
import dev.nightjar.api.Client;
import dev.nightjar.server.config.Keys;
import dev.nightjar.server.util.FileReloader;
import dev.nightjar.server.config.Section;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Puts a client's own rules, from its token or the callback, before those of the listener's ACL file. */
public final class ListenerPolicy implements Policy {
    /** Mosquitto grants every subscription, and checks each delivery. */
    private static final Rules ANY_SUBSCRIPTION =
            Rules.builder().allowEverywhere(Action.SUBSCRIBE).build();

    private final @Nullable Supplier<AclFile> file;
    private final boolean identifies;

    private ListenerPolicy(@Nullable Supplier<AclFile> file, boolean identifies) {
        this.file = file;
        this.identifies = identifies;
    }

    /** Returns the policy, if rules can come from anywhere. */
    public static Optional<Policy> of(Section listener, FileReloader reloader, ListenerAuthenticator logins) {
        Supplier<AclFile> file = listener.map(Keys.ACL_FILE, path -> reloader.watchShared(AclFile.class, path, AclFile::new))
                .orElse(null);
        return file == null && !logins.maySupplyRules()
                ? Optional.empty()
                : Optional.of(new ListenerPolicy(file, logins.identifies()));
    }

    @Override
    public Rules rulesFor(Client client) {
        Rules own = AuthResult.of(client).rules();
        if (file == null) {
            return own != null ? own : Rules.ALL;
        }
        // As in Mosquitto, a listener that checks nobody takes the user name at its word.
        Rules listed = file.get().rulesFor(client.id(), identifies ? AuthResult.nameOf(client) : client.username());
        return (own != null ? own : ANY_SUBSCRIPTION).then(listed);
    }

    @Override
    public boolean appliesOffline(Client client) {
        return file != null && AuthResult.of(client).rules() == null;
    }
}
