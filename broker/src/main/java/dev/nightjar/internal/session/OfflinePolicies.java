package dev.nightjar.internal.session;

import dev.nightjar.access.Policy;
import dev.nightjar.api.Client;
import dev.nightjar.internal.hooks.Hooks;
import dev.nightjar.internal.permissions.Permissions;
import dev.nightjar.internal.permissions.StoredPermissions;
import dev.nightjar.internal.registry.RegistryMirror;
import dev.nightjar.internal.state.Command;
import dev.nightjar.internal.state.Effect;
import dev.nightjar.internal.state.Principal;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The listeners' access rules by name, which also decide what an offline session may keep in its queue. Any thread may use it. */
final class OfflinePolicies {
    private static final SocketAddress OFFLINE = InetSocketAddress.createUnresolved("offline", 0);

    private record Sources(@Nullable Policy policy, boolean userDatabase) {}

    private final RegistryMirror mirror;
    private final Map<String, Sources> byListener = new ConcurrentHashMap<>();

    OfflinePolicies(RegistryMirror mirror) {
        this.mirror = mirror;
    }

    void register(String listener, @Nullable Policy policy, boolean userDatabase) {
        if (policy != null || userDatabase) {
            byListener.put(listener, new Sources(policy, userDatabase));
        }
    }

    /** Returns the command that brings an offline session's rules to the state machine, unless they cannot be known. */
    Optional<Command> answer(Effect.RulesWanted wanted) {
        Principal principal = wanted.principal();
        Sources sources = byListener.get(principal.listener());
        if (sources == null) {
            return Optional.empty();
        }
        StoredPermissions stored =
                sources.userDatabase ? new StoredPermissions(mirror, wanted.stored(), Map.of(), null) : null;
        var client = new Client(
                wanted.clientId(), principal.username(), wanted.identity(), OFFLINE, principal.protocolLevel(), null);
        return stored != null && !stored.needsOnlyNames()
                ? Optional.empty()
                : Hooks.ask(
                        "The policy",
                        () -> new Command.SweepQueue(
                                client.id(),
                                client.identity(),
                                principal,
                                Permissions.forQueue(client, Permissions.rulesFor(client, sources.policy, stored))));
    }
}
