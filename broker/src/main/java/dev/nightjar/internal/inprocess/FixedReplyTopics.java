package dev.nightjar.internal.inprocess;

import dev.nightjar.api.Message;
import dev.nightjar.api.ReplyTopic;
import dev.nightjar.internal.hooks.Hooks;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

/** The requests that await replies on topics of their callers' choice, by topic and key. Any thread may use it. */
final class FixedReplyTopics<W> {
    private final Map<String, Map<Function<Message, Optional<?>>, Map<Object, Set<W>>>> byTopic = new HashMap<>();

    synchronized void add(ReplyTopic where, Object key, W request) {
        byTopic.computeIfAbsent(where.topic(), _ -> new HashMap<>(2))
                .computeIfAbsent(where.key(), _ -> new HashMap<>(2))
                .computeIfAbsent(key, _ -> new LinkedHashSet<>(2))
                .add(request);
    }

    synchronized void remove(ReplyTopic where, Object key, W request) {
        byTopic.computeIfPresent(where.topic(), (_, byFunction) -> {
            byFunction.computeIfPresent(where.key(), (_, byKey) -> {
                byKey.computeIfPresent(
                        key, (_, requests) -> requests.remove(request) && requests.isEmpty() ? null : requests);
                return byKey.isEmpty() ? null : byKey;
            });
            return byFunction.isEmpty() ? null : byFunction;
        });
    }

    synchronized boolean isAwaited(String topic) {
        return byTopic.containsKey(topic);
    }

    /** Returns the requests that a message answers. */
    synchronized List<W> answeredBy(Message reply) {
        var found = new ArrayList<W>();
        byTopic.getOrDefault(reply.topic(), Map.of())
                .forEach((function, byKey) -> Hooks.ask("The function for a reply's key", () -> function.apply(reply))
                        .ifPresent(key -> key.map(byKey::get).ifPresent(found::addAll)));
        return found;
    }
}
