package dev.nightjar.access;

import dev.nightjar.api.Client;

/**
 * Says which {@link Rules} bind a client. It is asked when the client connects or authenticates again, and after {@code
 * Nightjar.reviewAccess()}. It runs on the event loops, so it must be thread-safe and must not block.
 */
@FunctionalInterface
public interface Policy {

    /** Returns the client's rules. If this throws, the client may do nothing. */
    Rules rulesFor(Client client);

    /**
     * Returns the rules of a client on a listener with the user database. By default the stored ones come first.
     *
     * @param stored the stored rules for this client
     * @param otherwise what the client may do beyond those where there is no policy
     */
    default Rules rulesFor(Client client, Rules stored, Rules otherwise) {
        return stored.then(rulesFor(client));
    }

    /**
     * Tells whether the client's rules follow from its id and names alone. If so, the policy is also asked while the
     * client is offline, and what the client may not receive is removed from its queue.
     */
    default boolean appliesOffline(Client client) {
        return client.attachment() == null;
    }
}
