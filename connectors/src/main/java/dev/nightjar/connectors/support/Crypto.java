package dev.nightjar.connectors.support;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.util.HexFormat;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.bouncycastle.crypto.digests.SHA256Digest;
import org.bouncycastle.crypto.digests.SHA512Digest;
import org.bouncycastle.crypto.generators.PKCS5S2ParametersGenerator;
import org.bouncycastle.crypto.params.KeyParameter;

/** Primitives, without their checked exceptions. */
public final class Crypto {
    private static final SecureRandom RANDOM = new SecureRandom();

    private interface Computation<T> {
        T run() throws GeneralSecurityException;
    }

    private Crypto() {}

    public static byte[] random(int count) {
        byte[] bytes = new byte[count];
        RANDOM.nextBytes(bytes);
        return bytes;
    }

    /** Returns a secret that is easy to copy. */
    public static String randomToken() {
        return HexFormat.of().formatHex(random(20));
    }

    public static MessageDigest digest(int bits) {
        return compute(() -> MessageDigest.getInstance("SHA-" + bits));
    }

    public static byte[] sha(int bits, byte[] data) {
        return digest(bits).digest(data);
    }

    public static byte[] hmacSha256(byte[] key, String text) {
        return hmacSha256(key, text.getBytes(UTF_8), new byte[0]);
    }

    public static byte[] hmacSha256(byte[] key, byte[] head, byte[] rest) {
        return compute(() -> {
            Mac mac = Mac.getInstance("HmacSHA256");
            mac.init(new SecretKeySpec(key, mac.getAlgorithm()));
            mac.update(head);
            return mac.doFinal(rest);
        });
    }

    public static byte[] pbkdf2(int bits, byte[] password, byte[] salt, int iterations) {
        // The JDK's takes only text, and an MQTT password is any bytes.
        var generator = new PKCS5S2ParametersGenerator(
                switch (bits) {
                    case 256 -> new SHA256Digest();
                    case 512 -> new SHA512Digest();
                    default -> throw new IllegalArgumentException("there is no PBKDF2 for SHA-" + bits);
                });
        generator.init(password, salt, iterations);
        return ((KeyParameter) generator.generateDerivedParameters(bits)).getKey();
    }

    private static <T> T compute(Computation<T> computation) {
        try {
            return computation.run();
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }
}
