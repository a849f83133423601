package dev.nightjar.server.api;

import static java.util.Objects.requireNonNull;

import dev.nightjar.server.http.Call;
import dev.nightjar.server.http.Json;
import dev.nightjar.server.http.ApiError;
import dev.nightjar.server.http.Reply;
import dev.nightjar.server.http.Role;
import dev.nightjar.connectors.support.Crypto;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Things that a key has started, under random ids. Only that key and administrators reach them. */
final class KeyResources<T> {
    private static final class Entry<T> {
        final T thing;
        final String owner;
        long usedAtNanos = System.nanoTime();

        Entry(T thing, String owner) {
            this.thing = thing;
            this.owner = owner;
        }
    }

    private final String kind;
    private final int max;
    private final Duration patience;
    private final Consumer<T> end;
    private final Map<String, Entry<T>> byId = new LinkedHashMap<>(16, 0.75f, true);

    /** Each ends once nobody has asked for it for a while, or when its key has too many. */
    KeyResources(String kind, int max, Duration patience, Consumer<T> end) {
        this.kind = kind;
        this.max = max;
        this.patience = patience;
        this.end = end;
    }

    synchronized Reply add(Call call, T thing) {
        String id = Crypto.randomToken();
        byId.put(id, new Entry<>(thing, call.key().name()));
        List<String> own = byId.entrySet().stream()
                .filter(entry -> entry.getValue().owner.equals(call.key().name()))
                .map(Map.Entry::getKey)
                .toList();
        if (own.size() > max) {
            remove(own.get(0));
        }
        checkLater(id, requireNonNull(byId.get(id)), patience.toNanos());
        return Reply.json(201, Json.object().put("id", id));
    }

    private void checkLater(String id, Entry<T> entry, long nanos) {
        var reference = new WeakReference<>(entry);
        CompletableFuture.delayedExecutor(nanos, TimeUnit.NANOSECONDS, Runnable::run)
                .execute(() -> check(id, reference.get()));
    }

    private synchronized void check(String id, @Nullable Entry<T> entry) {
        long left = entry == null ? 0 : entry.usedAtNanos + patience.toNanos() - System.nanoTime();
        if (entry != null && left > 0) {
            checkLater(id, entry, left);
        } else {
            remove(id);
        }
    }

    synchronized T find(Call call) {
        Entry<T> entry = byId.get(call.path("id"));
        if (entry == null
                || !(entry.owner.equals(call.key().name()) || call.key().role() == Role.ADMINISTRATOR)) {
            throw ApiError.notFound("there is no such " + kind + ", or no longer");
        }
        entry.usedAtNanos = System.nanoTime();
        return entry.thing;
    }

    synchronized void remove(String id) {
        Entry<T> entry = byId.remove(id);
        if (entry != null) {
            end.accept(entry.thing);
        }
    }
}
