package dev.nightjar.internal.session;

import dev.nightjar.access.Policy;
import dev.nightjar.api.Client;
import dev.nightjar.internal.hooks.Hooks;
import dev.nightjar.internal.permissions.Permissions;
import dev.nightjar.internal.state.Command;
import dev.nightjar.internal.state.Effect;
import dev.nightjar.internal.state.Principal;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/** The listeners' policies by name, which also decide what an offline session may keep in its queue. Any thread may use it. */
final class OfflinePolicies {
    private static final SocketAddress OFFLINE = InetSocketAddress.createUnresolved("offline", 0);

    private final Map<String, Policy> byListener = new ConcurrentHashMap<>();

    void register(String listener, Policy policy) {
        byListener.put(listener, policy);
    }

    /** Returns the command that brings an offline session's rules to the state machine, unless they cannot be known. */
    Optional<Command> answer(Effect.RulesWanted wanted) {
        Principal principal = wanted.principal();
        Policy policy = byListener.get(principal.listener());
        var client = new Client(
                wanted.clientId(), principal.username(), wanted.identity(), OFFLINE, principal.protocolLevel(), null);
        return policy == null
                ? Optional.empty()
                : Hooks.ask(
                        "The policy",
                        () -> new Command.SweepQueue(
                                client.id(),
                                client.identity(),
                                principal,
                                Permissions.forQueue(client, policy.rulesFor(client))));
    }
}
