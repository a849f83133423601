package dev.nightjar.admin;

/**
 * One subscription with its options.
 *
 * @param filter as the client wrote it, {@code $share/name/} included
 * @param identifier 0 if it has none
 */
public record SubscriptionInfo(
        String clientId,
        String node,
        String filter,
        int qos,
        boolean noLocal,
        boolean retainAsPublished,
        int retainHandling,
        int identifier,
        boolean durable) {}
