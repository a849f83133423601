package dev.nightjar.server.identity;

import static org.bouncycastle.util.Arrays.concatenate;

import dev.nightjar.connectors.support.Crypto;
import java.security.MessageDigest;
import java.util.Base64;
import java.util.concurrent.Semaphore;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import org.bouncycastle.crypto.digests.SHA256Digest;
import org.bouncycastle.crypto.digests.SHA512Digest;
import org.bouncycastle.crypto.generators.Argon2BytesGenerator;
import org.bouncycastle.crypto.generators.PKCS5S2ParametersGenerator;
import org.bouncycastle.crypto.params.Argon2Parameters;
import org.bouncycastle.crypto.params.KeyParameter;
import org.jspecify.annotations.Nullable;

/** A hash from a password file: one of Mosquitto's three kinds, or the keys for SCRAM. */
public final class PasswordHash {
    private static final String SCRAM = "scram-sha-256";
    private static final int SALT_BYTES = 12; // Mosquitto 2.0 reads no other length.
    private static final int MAX_ITERATIONS = 10_000_000;
    private static final int MAX_ARGON_KIB = 1 << 20;
    private static final Pattern ARGON_COSTS = Pattern.compile("m=(\\d+),t=(\\d+),p=(\\d+)");
    /** Limits hashing to half of the processors, so that a login storm cannot starve connected clients. */
    private static final Semaphore HASHERS =
            new Semaphore(Math.max(1, Runtime.getRuntime().availableProcessors() / 2), true);

    /** What the server keeps for SCRAM (RFC 5802). */
    record ScramKeys(int iterations, byte[] salt, byte[] storedKey, byte[] serverKey) {
        static ScramKeys of(byte[] password, byte[] salt, int iterations) {
            byte[] salted = pbkdf2(256, password, salt, iterations);
            byte[] storedKey = Crypto.sha(256, Crypto.hmacSha256(salted, "Client Key"));
            return new ScramKeys(iterations, salt, storedKey, Crypto.hmacSha256(salted, "Server Key"));
        }
    }

    private final String text;
    private final byte[] expected;
    private final UnaryOperator<byte[]> function;
    private final @Nullable ScramKeys scram;

    private PasswordHash(String text, byte[] expected, UnaryOperator<byte[]> function, @Nullable ScramKeys scram) {
        this.text = text;
        this.expected = expected;
        this.function = function;
        this.scram = scram;
    }

    /** Reads a hash, or throws {@link IllegalArgumentException}. */
    static PasswordHash parse(String text) {
        String[] parts = text.split("\\$", -1);
        return switch (parts.length > 2 && parts[0].isEmpty() ? parts[1] + "/" + (parts.length - 2) : "") {
            case "6/2" -> {
                byte[] salt = decode(parts[2], 0);
                yield new PasswordHash(
                        text, decode(parts[3], 64), password -> Crypto.sha(512, concatenate(password, salt)), null);
            }
            case "7/3" -> {
                int iterations = number(parts[2], MAX_ITERATIONS);
                byte[] salt = decode(parts[3], 0);
                yield new PasswordHash(
                        text, decode(parts[4], 64), password -> pbkdf2(512, password, salt, iterations), null);
            }
            case "argon2id/4" -> argon2id(text, parts);
            case SCRAM + "/4" -> {
                int iterations = number(parts[2], MAX_ITERATIONS);
                byte[] salt = decode(parts[3], 0);
                var keys = new ScramKeys(iterations, salt, decode(parts[4], 32), decode(parts[5], 32));
                UnaryOperator<byte[]> function = password -> ScramKeys.of(password, salt, iterations).storedKey;
                yield new PasswordHash(text, keys.storedKey, function, keys);
            }
            default -> throw new IllegalArgumentException("it is not of a known kind");
        };
    }

    private static PasswordHash argon2id(String text, String[] parts) {
        var costs = ARGON_COSTS.matcher(parts[3]);
        if (!parts[2].equals("v=19") || !costs.matches()) {
            throw new IllegalArgumentException("its Argon2 version or costs are not valid");
        }
        Argon2Parameters parameters = new Argon2Parameters.Builder(Argon2Parameters.ARGON2_id)
                .withVersion(Argon2Parameters.ARGON2_VERSION_13)
                .withMemoryAsKB(number(costs.group(1), MAX_ARGON_KIB))
                .withIterations(number(costs.group(2), 1000))
                .withParallelism(number(costs.group(3), 255))
                .withSalt(decode(parts[4], 0))
                .build();
        byte[] expected = decode(parts[5], 0);
        return new PasswordHash(
                text,
                expected,
                password -> {
                    var generator = new Argon2BytesGenerator();
                    generator.init(parameters);
                    byte[] hash = new byte[expected.length];
                    generator.generateBytes(password, hash);
                    return hash;
                },
                null);
    }

    /** Decodes a field of an exact length. A length of 0 accepts any of at least four bytes. */
    private static byte[] decode(String base64, int length) {
        byte[] bytes = Base64.getDecoder().decode(base64);
        if (length == 0 ? bytes.length < 4 : bytes.length != length) {
            throw new IllegalArgumentException("a part of it has the wrong length");
        }
        return bytes;
    }

    private static int number(String text, int max) {
        if (!text.matches("[1-9]\\d{0,8}") || Integer.parseInt(text) > max) {
            throw new IllegalArgumentException("its cost must be from 1 to " + max);
        }
        return Integer.parseInt(text);
    }

    /** Hashes a password with PBKDF2 as Mosquitto does or, for SCRAM, as RFC 5802 does. */
    public static String create(byte[] password, int iterations, boolean forScram) {
        byte[] salt = Crypto.random(SALT_BYTES);
        Base64.Encoder base64 = Base64.getEncoder();
        String head = "$" + (forScram ? SCRAM : "7") + "$" + number(Integer.toString(iterations), MAX_ITERATIONS) + "$"
                + base64.encodeToString(salt) + "$";
        if (!forScram) {
            return head + base64.encodeToString(pbkdf2(512, password, salt, iterations));
        }
        ScramKeys keys = ScramKeys.of(password, salt, iterations);
        return head + base64.encodeToString(keys.storedKey) + "$" + base64.encodeToString(keys.serverKey);
    }

    boolean matches(byte[] password) throws InterruptedException {
        HASHERS.acquire();
        try {
            return MessageDigest.isEqual(function.apply(password), expected);
        } finally {
            HASHERS.release();
        }
    }

    @Nullable
    ScramKeys scram() {
        return scram;
    }

    boolean isSameAs(@Nullable PasswordHash other) {
        return other != null && text.equals(other.text);
    }

    /** The JDK's PBKDF2 takes only text, but an MQTT password can be any bytes. */
    static byte[] pbkdf2(int bits, byte[] password, byte[] salt, int iterations) {
        var generator = new PKCS5S2ParametersGenerator(bits == 256 ? new SHA256Digest() : new SHA512Digest());
        generator.init(password, salt, iterations);
        return ((KeyParameter) generator.generateDerivedParameters(bits)).getKey();
    }
}
