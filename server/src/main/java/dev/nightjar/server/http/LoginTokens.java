package dev.nightjar.server.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.nightjar.connectors.support.Crypto;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The console's sign-ins: tokens that stand for a key for a while, so that no page keeps its secret. */
final class LoginTokens {
    private static final int MAX_PER_KEY = 200;

    private record Entry(ApiKeys.Key key, Instant until) {}

    private final Duration lifetime;
    private final Map<String, Entry> byDigest = new LinkedHashMap<>();

    LoginTokens(Duration lifetime) {
        this.lifetime = lifetime;
    }

    synchronized String issue(ApiKeys.Key key) {
        String token = Crypto.randomToken();
        byDigest.put(digest(token), new Entry(key, Instant.now().plus(lifetime)));
        byDigest.values().removeIf(entry -> entry.until.isBefore(Instant.now()));
        List<Entry> own = byDigest.values().stream()
                .filter(entry -> entry.key.equals(key))
                .toList();
        if (own.size() > MAX_PER_KEY) {
            byDigest.values().remove(own.get(0));
        }
        return token;
    }

    synchronized Optional<ApiKeys.Key> find(String token) {
        return Optional.ofNullable(byDigest.get(digest(token)))
                .filter(entry -> entry.until.isAfter(Instant.now()))
                .map(Entry::key);
    }

    synchronized Optional<ApiKeys.Key> revoke(String token) {
        Optional<ApiKeys.Key> key = find(token);
        byDigest.remove(digest(token));
        return key;
    }

    private static String digest(String token) {
        return ApiKeys.digest(token.getBytes(UTF_8));
    }
}
