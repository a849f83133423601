package dev.nightjar.server.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.nightjar.connectors.support.Crypto;
import dev.nightjar.util.BoundedMap;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** Tokens that stand in for an API key for a limited time, so that the console need not keep the key's secret. */
final class LoginTokens {
    private static final int MAX_PER_KEY = 200;

    private final Duration lifetime;
    /** For each key, the digests of its tokens and when they expire. */
    private final Map<ApiKeys.Key, Map<String, Instant>> byKey = new HashMap<>();

    LoginTokens(Duration lifetime) {
        this.lifetime = lifetime;
    }

    synchronized String issue(ApiKeys.Key key) {
        String token = Crypto.randomToken();
        Instant now = Instant.now();
        byKey.values().removeIf(tokens -> tokens.values().stream().allMatch(now::isAfter));
        byKey.computeIfAbsent(key, _ -> BoundedMap.fifo(MAX_PER_KEY)).put(digest(token), now.plus(lifetime));
        return token;
    }

    synchronized Optional<ApiKeys.Key> find(String token) {
        String digest = digest(token);
        return byKey.entrySet().stream()
                .filter(entry -> Instant.now().isBefore(entry.getValue().getOrDefault(digest, Instant.MIN)))
                .map(Map.Entry::getKey)
                .findFirst();
    }

    synchronized Optional<ApiKeys.Key> revoke(String token) {
        Optional<ApiKeys.Key> key = find(token);
        key.map(byKey::get).ifPresent(tokens -> tokens.remove(digest(token)));
        return key;
    }

    private static String digest(String token) {
        return ApiKeys.digest(token.getBytes(UTF_8));
    }
}
