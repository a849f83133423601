package dev.nightjar.server.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.nightjar.api.NightjarException;
import dev.nightjar.connectors.support.Crypto;
import dev.nightjar.server.util.EnumNames;
import dev.nightjar.server.util.PrivateFile;
import dev.nightjar.server.util.TextFile;
import dev.nightjar.util.Text;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A file of {@code key:secret:role} lines. Secrets are looked up by their digests, so that timing tells nothing about them. */
public final class ApiKeys {

    private static final Logger LOG = LoggerFactory.getLogger(ApiKeys.class);
    private static final String NAMESPACE = "ns";
    private static final ThreadLocal<MessageDigest> DIGESTS = ThreadLocal.withInitial(() -> Crypto.digest(256));

    /**
     * One line of the file.
     *
     * @param scopes null if the line names none; the key may then do all that its role allows
     */
    public record Key(String name, Role role, @Nullable Set<Scope> scopes, String fingerprint) {
        boolean covers(String path) {
            return scopes == null || scopes.stream().anyMatch(scope -> scope.covers(path));
        }
    }

    private final Map<String, Key> byPair = new HashMap<>();
    private final Map<String, Key> bySecret = new HashMap<>();

    public ApiKeys(Path file) {
        var names = new HashSet<String>();
        var sharedSecrets = new HashSet<String>();
        for (TextFile.Line line : TextFile.lines(file)) {
            String[] parts = split(line);
            if (!names.add(parts[0])) {
                throw line.error("the key " + Text.quote(parts[0]) + " appears twice");
            }
            Role role = parts.length == 2 ? Role.ADMINISTRATOR : role(parts[2], line);
            String fingerprint = digest((parts[0] + ":" + parts[1]).getBytes(UTF_8));
            var key = new Key(parts[0], role, parts.length > 3 ? scopes(parts, line) : null, fingerprint);
            byPair.put(key.fingerprint, key);
            String secret = digest(parts[1].getBytes(UTF_8));
            if (bySecret.put(secret, key) != null) {
                sharedSecrets.add(secret);
            }
        }
        bySecret.keySet().removeAll(sharedSecrets);
    }

    /** Unknown scopes grant nothing. Nor does a key for an EMQX namespace, since Nightjar has no namespaces. */
    private static Set<Scope> scopes(String[] parts, TextFile.Line line) {
        List<String> words = parts[2].equals(NAMESPACE)
                ? List.of()
                : List.of(parts[3].toLowerCase(Locale.ROOT).split("\\s*,\\s*", -1));
        Set<Scope> scopes = Stream.of(Scope.values())
                .filter(scope -> words.contains(EnumNames.of(scope)))
                .collect(Collectors.toSet());
        if (scopes.isEmpty()) {
            LOG.warn(
                    "{}:{}: the key {} may do nothing, since it names no scope that Nightjar has",
                    line.file(),
                    line.number(),
                    Text.quote(parts[0]));
        }
        return scopes;
    }

    /** The error does not quote the word, since it may be the end of a secret. */
    private static Role role(String word, TextFile.Line line) {
        return Stream.of(Role.values())
                .filter(role -> role.word().equals(word.equals(NAMESPACE) ? "viewer" : word))
                .findFirst()
                .orElseThrow(() -> line.error("the role must be administrator, publisher or viewer"));
    }

    /** Creates the file with one administrator's key, readable only by its owner, unless it exists. */
    public static void createIfMissing(Path file) {
        if (!Files.exists(file)) {
            PrivateFile.write(file, List.of("admin:" + Crypto.randomToken() + ":" + Role.ADMINISTRATOR.word()));
            LOG.info("An administrator's API key has been written to {}", file.toAbsolutePath());
        }
    }

    /** Returns the first line's {@code key:secret}, for a command that calls the API. */
    public static String firstIn(Path file) {
        String[] parts = TextFile.lines(file).stream()
                .findFirst()
                .map(ApiKeys::split)
                .orElseThrow(() -> new NightjarException(file + " holds no key"));
        return parts[0] + ":" + parts[1];
    }

    private static String[] split(TextFile.Line line) {
        String[] parts = line.text().split("\\s*:\\s*", 4);
        if (parts.length < 2
                || (parts.length == 3 && parts[2].equals(NAMESPACE))
                || parts[0].isEmpty()
                || parts[1].isEmpty()) {
            throw line.error("a line must be key:secret, key:secret:role or key:secret:role:scopes");
        }
        return parts;
    }

    /** Finds the key for {@code key:secret}. */
    @Nullable
    Key withPair(byte[] pair) {
        return byPair.get(digest(pair));
    }

    /** Finds the key for {@code key:secret}, or for a secret that only one key has. */
    @Nullable
    Key withToken(byte[] token) {
        String digest = digest(token);
        return byPair.getOrDefault(digest, bySecret.get(digest));
    }

    /** Tells whether a key from an earlier version of the file is still in it, unchanged. */
    boolean contains(Key key) {
        return key.equals(byPair.get(key.fingerprint));
    }

    Optional<Key> firstAdministrator() {
        return byPair.values().stream()
                .filter(key -> key.role == Role.ADMINISTRATOR && key.scopes == null)
                .min(Comparator.comparing(Key::name));
    }

    static String digest(byte[] secret) {
        return new String(DIGESTS.get().digest(secret), StandardCharsets.ISO_8859_1);
    }
}
