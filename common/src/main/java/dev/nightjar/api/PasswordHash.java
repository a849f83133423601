package dev.nightjar.api;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.MessageDigest;
import java.security.SecureRandom;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.concurrent.Semaphore;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The hash of a password, in the text form of a Mosquitto password file. It is {@code $6$} or {@code $7$} as there, the keys
 * for SCRAM, a salted hash from EMQX, or what a {@link Scheme} on the class path reads.
 */
public final class PasswordHash {
    /** The cost of a new hash, unless another is asked for. */
    public static final int DEFAULT_ITERATIONS = 10_000;

    /** The highest cost of a hash that is based on PBKDF2. */
    public static final int MAX_ITERATIONS = 10_000_000;

    private static final String SCRAM = "scram-sha-256";
    private static final String SALTED = "salted-sha";
    private static final int SALT_BYTES = 12; // Mosquitto 2.0 reads no other length.
    private static final int LONGEST_TEXT = 1000;
    private static final Pattern COST = Pattern.compile("[1-9]\\d{0,8}");

    /** Leaves nearly half of the processors to connected clients. The extra one covers the gaps while threads take turns. */
    private static final Semaphore HASHERS = new Semaphore(Runtime.getRuntime().availableProcessors() / 2 + 1, true);

    /** A further kind of hash, which {@link ServiceLoader} finds. The server adds Argon2id and bcrypt. */
    public interface Scheme {
        /** Returns the test of passwords if the text is of this kind, or throws {@link IllegalArgumentException} if it is a broken one. */
        Optional<Predicate<byte[]>> parse(String text);
    }

    /** What a server keeps for SCRAM-SHA-256 (RFC 5802). */
    public record ScramKeys(int iterations, byte[] salt, byte[] storedKey, byte[] serverKey) {
        static ScramKeys of(byte[] password, byte[] salt, int iterations) {
            byte[] salted = Pbkdf2.derive(256, password, salt, iterations);
            byte[] storedKey = Pbkdf2.sha(256).digest(Pbkdf2.hmac(256, salted, "Client Key".getBytes(UTF_8)));
            return new ScramKeys(iterations, salt, storedKey, Pbkdf2.hmac(256, salted, "Server Key".getBytes(UTF_8)));
        }
    }

    private final String text;
    private final Predicate<byte[]> test;
    private final @Nullable ScramKeys scram;

    private PasswordHash(String text, Predicate<byte[]> test, @Nullable ScramKeys scram) {
        this.text = text;
        this.test = test;
        this.scram = scram;
    }

    /** Hashes a password with PBKDF2, as Mosquitto does. */
    public static PasswordHash of(String password) {
        return create(password.getBytes(UTF_8), DEFAULT_ITERATIONS, false);
    }

    /** Hashes a password with PBKDF2 as Mosquitto does or, for SCRAM, as RFC 5802 does. */
    public static PasswordHash create(byte[] password, int iterations, boolean forScram) {
        byte[] salt = new byte[SALT_BYTES];
        new SecureRandom().nextBytes(salt);
        String head = "$" + (forScram ? SCRAM : "7") + "$" + cost(Integer.toString(iterations), MAX_ITERATIONS) + "$"
                + encode(salt) + "$";
        if (!forScram) {
            return parse(head + encode(Pbkdf2.derive(512, password, salt, iterations)));
        }
        ScramKeys keys = ScramKeys.of(password, salt, iterations);
        return parse(head + encode(keys.storedKey) + "$" + encode(keys.serverKey));
    }

    /** Takes a SHA-256 or SHA-512 of a password with a salt before or behind it, as EMQX stores them. */
    public static PasswordHash ofSaltedSha(byte[] hash, byte[] salt) {
        return parse("$" + SALTED + "$" + encode(salt) + "$" + encode(hash));
    }

    /** Reads a hash, or throws {@link IllegalArgumentException}. */
    public static PasswordHash parse(String text) {
        if (text.length() > LONGEST_TEXT) {
            throw new IllegalArgumentException("it has more than " + LONGEST_TEXT + " characters");
        }
        String[] parts = text.split("\\$", -1);
        return switch (parts.length > 2 && parts[0].isEmpty() ? parts[1] + "/" + (parts.length - 2) : "") {
            case "6/2" -> new PasswordHash(text, saltBehind(decode(parts[2], 0), decode(parts[3], 64)), null);
            case "7/3" -> {
                int iterations = cost(parts[2], MAX_ITERATIONS);
                byte[] salt = decode(parts[3], 0);
                byte[] expected = decode(parts[4], 64);
                yield new PasswordHash(
                        text,
                        password -> MessageDigest.isEqual(Pbkdf2.derive(512, password, salt, iterations), expected),
                        null);
            }
            case SCRAM + "/4" -> scram(text, parts);
            case SALTED + "/2" -> saltedSha(text, Base64.getDecoder().decode(parts[2]), decode(parts[3], 0));
            default -> new PasswordHash(text, byScheme(text), null);
        };
    }

    private static PasswordHash scram(String text, String[] parts) {
        var keys = new ScramKeys(
                cost(parts[2], MAX_ITERATIONS), decode(parts[3], 0), decode(parts[4], 32), decode(parts[5], 32));
        return new PasswordHash(
                text,
                password -> MessageDigest.isEqual(
                        ScramKeys.of(password, keys.salt, keys.iterations).storedKey, keys.storedKey),
                keys);
    }

    /** EMQX has a setting for the salt's side, which its lists of users do not record. */
    private static PasswordHash saltedSha(String text, byte[] salt, byte[] expected) {
        if (expected.length != 32 && expected.length != 64) {
            throw new IllegalArgumentException("it is neither a SHA-256 nor a SHA-512");
        }
        return new PasswordHash(text, saltBehind(salt, expected).or(password -> isSha(expected, salt, password)), null);
    }

    private static Predicate<byte[]> saltBehind(byte[] salt, byte[] expected) {
        return password -> isSha(expected, password, salt);
    }

    private static boolean isSha(byte[] expected, byte[] first, byte[] second) {
        return MessageDigest.isEqual(
                Pbkdf2.sha(8 * expected.length).digest(Pbkdf2.concatenate(first, second)), expected);
    }

    private static Predicate<byte[]> byScheme(String text) {
        return Schemes.ALL.stream()
                .flatMap(scheme -> scheme.parse(text).stream())
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException("it is not of a known kind"));
    }

    /** Made when the first password is checked. */
    private static final class Verified {
        static final VerifiedPasswords PAIRS = new VerifiedPasswords();
    }

    /** Loaded when the first hash needs it. */
    private static final class Schemes {
        static final List<Scheme> ALL = ServiceLoader.load(Scheme.class, Scheme.class.getClassLoader()).stream()
                .map(ServiceLoader.Provider::get)
                .toList();
    }

    private static String encode(byte[] bytes) {
        return Base64.getEncoder().encodeToString(bytes);
    }

    /** Decodes a field of an exact length. A length of 0 accepts any of at least four bytes. */
    private static byte[] decode(String base64, int length) {
        byte[] bytes = Base64.getDecoder().decode(base64);
        if (length == 0 ? bytes.length < 4 : bytes.length != length) {
            throw new IllegalArgumentException("a part of it has the wrong length");
        }
        return bytes;
    }

    /** Reads a cost in a hash's text, or throws {@link IllegalArgumentException} unless it is from 1 to a maximum. */
    public static int cost(String text, int max) {
        if (!COST.matcher(text).matches() || Integer.parseInt(text) > max) {
            throw new IllegalArgumentException("its cost must be from 1 to " + max);
        }
        return Integer.parseInt(text);
    }

    /** Tells whether this is the hash of a password. It blocks while over half of the processors are hashing. */
    public boolean matches(byte[] password) throws InterruptedException {
        VerifiedPasswords.Fingerprint pair = Verified.PAIRS.fingerprint(text, password);
        if (Verified.PAIRS.contains(pair)) {
            return true;
        }
        boolean matches = compute(password);
        if (matches) {
            Verified.PAIRS.add(pair);
        }
        return matches;
    }

    /** Takes as long as a wrong password does. Call it for an unknown user, so that timing does not reveal which users exist. */
    public void imitateCheck() throws InterruptedException {
        var _ = compute(new byte[] {0});
    }

    private boolean compute(byte[] password) throws InterruptedException {
        HASHERS.acquire();
        try {
            return test.test(password);
        } finally {
            HASHERS.release();
        }
    }

    /** Returns the keys, if the hash was made for SCRAM. */
    public Optional<ScramKeys> scramKeys() {
        return Optional.ofNullable(scram);
    }

    /** Returns the form that {@link #parse} reads. Treat it as a secret. */
    public String text() {
        return text;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof PasswordHash hash && text.equals(hash.text);
    }

    @Override
    public int hashCode() {
        return text.hashCode();
    }
}
