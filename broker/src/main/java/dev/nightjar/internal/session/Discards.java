package dev.nightjar.internal.session;

import dev.nightjar.api.Discard;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.Map;

/** Counts the messages that the broker gave up, by cause and by client. */
public final class Discards {
    /** The clients with the latest discards keep their own counts. The totals forget nothing. */
    private static final int REMEMBERED_CLIENTS = 10_000;

    private static final int REMEMBERED_CHARACTERS = 256;

    private final Map<Discard, Long> totals = new EnumMap<>(Discard.class);
    private final Map<String, Map<Discard, Long>> byClient = new LinkedHashMap<>(16, 0.75f, true);

    synchronized void add(String clientId, Discard cause, long count) {
        totals.merge(cause, count, Long::sum);
        byClient.computeIfAbsent(key(clientId), unused -> new EnumMap<>(Discard.class))
                .merge(cause, count, Long::sum);
        if (byClient.size() > REMEMBERED_CLIENTS) {
            byClient.remove(byClient.keySet().iterator().next());
        }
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
