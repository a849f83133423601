package dev.nightjar.admin;

import org.jspecify.annotations.Nullable;

/**
 * One session, connected or not.
 *
 * @param visit null if no client has ever had it
 * @param departure how its latest connection ended, if one has
 * @param queued the messages in its queue, sent or not, that have not been acknowledged
 */
public record SessionInfo(
        String clientId,
        String node,
        @Nullable String identity,
        boolean connected,
        boolean durable,
        long expirySeconds,
        int receiveMaximum,
        long createdAtMillis,
        long connectedAtMillis,
        long disconnectedAtMillis,
        @Nullable Visit visit,
        @Nullable Departure departure,
        int subscriptions,
        long queued,
        long queuedBytes,
        long connection) {}
