package dev.nightjar.internal.observe;

import dev.nightjar.api.Discard;
import dev.nightjar.util.BoundedMap;
import java.util.EnumMap;
import java.util.Map;

/** Counts the messages that the broker discarded, by cause and by client. Any thread may use it. */
public final class DiscardCounts {
    /** Only the clients with the latest discards keep counts of their own. The totals include everything. */
    private static final int REMEMBERED_CLIENTS = 10_000;

    private static final int REMEMBERED_CHARACTERS = 256;

    private final Map<Discard, Long> totals = new EnumMap<>(Discard.class);
    private final Map<String, Map<Discard, Long>> byClient = BoundedMap.lru(REMEMBERED_CLIENTS);

    synchronized void add(String clientId, Discard cause, long count) {
        totals.merge(cause, count, Long::sum);
        byClient.computeIfAbsent(key(clientId), _ -> new EnumMap<>(Discard.class))
                .merge(cause, count, Long::sum);
    }

    public synchronized Map<Discard, Long> totals() {
        return Map.copyOf(totals);
    }

    public synchronized Map<Discard, Long> of(String clientId) {
        return Map.copyOf(byClient.getOrDefault(key(clientId), Map.of()));
    }

    private static String key(String clientId) {
        return clientId.length() <= REMEMBERED_CHARACTERS
                ? clientId
                : clientId.substring(0, REMEMBERED_CHARACTERS) + clientId.hashCode();
    }
}
