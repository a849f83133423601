package dev.nightjar.server.api;

import dev.nightjar.connectors.support.Crypto;
import dev.nightjar.server.http.ApiError;
import dev.nightjar.server.http.ApiKeys;
import dev.nightjar.server.http.Call;
import dev.nightjar.server.http.Reply;
import dev.nightjar.server.http.Role;
import dev.nightjar.util.BoundedMap;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;

/** Resources, such as traces, that API keys have created. Only the creating key and administrators can reach one. */
final class KeyResources<T> {
    record CreatedJson(String id) {}

    private record Entry<T>(String id, T resource, AtomicLong usedAtNanos) {}

    private final String kind;
    private final int maxPerKey;
    private final Duration idleTimeout;
    private final Consumer<T> close;
    /** By the key's name, and then by id. */
    private final Map<String, Map<String, Entry<T>>> byKey = new HashMap<>();

    /** A resource is closed after the idle timeout, or when it is the least recently used of too many. */
    KeyResources(String kind, int maxPerKey, Duration idleTimeout, Consumer<T> close) {
        this.kind = kind;
        this.maxPerKey = maxPerKey;
        this.idleTimeout = idleTimeout;
        this.close = close;
    }

    synchronized Reply add(Call call, T resource) {
        String id = Crypto.randomToken();
        byKey.computeIfAbsent(
                        call.key().name(), name -> BoundedMap.lru(maxPerKey, (key, old) -> close.accept(old.resource)))
                .put(id, new Entry<>(id, resource, new AtomicLong(System.nanoTime())));
        removeWhenIdle(id);
        return Reply.json(201, new CreatedJson(id));
    }

    /** It iterates, because a lookup would count as a use in the LRU order. */
    private synchronized void removeWhenIdle(String id) {
        long nanosLeft = byKey.values().stream()
                .flatMap(entries -> entries.values().stream())
                .filter(entry -> entry.id.equals(id))
                .mapToLong(entry -> entry.usedAtNanos.get() + idleTimeout.toNanos() - System.nanoTime())
                .sum();
        if (nanosLeft > 0) {
            CompletableFuture.delayedExecutor(nanosLeft, TimeUnit.NANOSECONDS, Runnable::run)
                    .execute(() -> removeWhenIdle(id));
        } else {
            remove(id);
        }
    }

    synchronized T find(Call call) {
        ApiKeys.Key key = call.key();
        for (var owned : byKey.entrySet()) {
            boolean allowed = key.role() == Role.ADMINISTRATOR || key.name().equals(owned.getKey());
            Entry<T> entry = allowed ? owned.getValue().get(call.path("id")) : null;
            if (entry != null) {
                entry.usedAtNanos.set(System.nanoTime());
                return entry.resource;
            }
        }
        throw ApiError.notFound("there is no such " + kind + ", or it has expired");
    }

    synchronized void remove(String id) {
        for (Map<String, Entry<T>> entries : byKey.values()) {
            Optional.ofNullable(entries.remove(id)).ifPresent(entry -> close.accept(entry.resource));
        }
        byKey.values().removeIf(Map::isEmpty);
    }
}
