package dev.nightjar.server.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.nightjar.api.NightjarException;
import dev.nightjar.server.util.TextFile;
import dev.nightjar.connectors.support.Crypto;
import dev.nightjar.server.util.PrivateFile;
import dev.nightjar.server.util.EnumNames;
import dev.nightjar.storage.Backups;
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
    public static final String FILE_NAME = Backups.API_KEYS_FILE;
    private static final Logger LOG = LoggerFactory.getLogger(ApiKeys.class);
    private static final String NAMESPACE = "ns";
    private static final ThreadLocal<MessageDigest> DIGESTS = ThreadLocal.withInitial(() -> Crypto.digest(256));

    /**
     * One line of the file.
     *
     * @param scopes null if the line names none, and so allows all that its role does
     */
    public record Key(String name, Role role, @Nullable Set<Scope> scopes, String fingerprint) {
        boolean covers(Operation operation) {
            return scopes == null
                    || operation.permission() == Permission.ANY_KEY
                    || scopes.stream().anyMatch(scope -> scope.covers(operation));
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
            var key = new Key(
                    parts[0],
                    parts.length == 2
                            ? Role.ADMINISTRATOR
                            : parts[2].equals(NAMESPACE) ? Role.VIEWER : role(parts[2], line),
                    parts.length > 3 ? scopes(parts, line) : null,
                    digest((parts[0] + ":" + parts[1]).getBytes(UTF_8)));
            byPair.put(key.fingerprint, key);
            String secret = digest(parts[1].getBytes(UTF_8));
            if (bySecret.put(secret, key) != null) {
                sharedSecrets.add(secret);
            }
        }
        bySecret.keySet().removeAll(sharedSecrets);
    }

    /** What is not understood grants nothing. Nightjar has no namespaces, so a key for one of EMQX's gets nothing. */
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

    /** The word is not repeated, since it may be the end of a secret. */
    private static Role role(String word, TextFile.Line line) {
        return Stream.of(Role.values())
                .filter(role -> role.word().equals(word))
                .findFirst()
                .orElseThrow(() -> line.error("the role must be administrator, publisher or viewer"));
    }

    /** Writes a file with one administrator's key that only its owner can read, unless there is one. Tells whether it did. */
    public static boolean createIfMissing(Path file) {
        if (Files.exists(file)) {
            return false;
        }
        PrivateFile.write(file, List.of("admin:" + Crypto.randomToken() + ":" + Role.ADMINISTRATOR.word()));
        return true;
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

    /** Tells whether a key from an earlier reading of the file is still in it, unchanged. */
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
