package dev.nightjar.server.identity;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.security.SecureRandom;
import javax.crypto.Mac;
import javax.crypto.SecretKeyFactory;
import javax.crypto.spec.PBEKeySpec;
import javax.crypto.spec.SecretKeySpec;

/** The JDK's primitives, which every Java has, without their checked exceptions. */
final class Crypto {
    private static final SecureRandom RANDOM = new SecureRandom();

    private interface Computation {
        byte[] run() throws GeneralSecurityException;
    }

    private Crypto() {}

    static byte[] random(int count) {
        byte[] bytes = new byte[count];
        RANDOM.nextBytes(bytes);
        return bytes;
    }

    static byte[] sha(int bits, byte[] data) {
        return compute(() -> MessageDigest.getInstance("SHA-" + bits).digest(data));
    }

    static byte[] hmacSha256(byte[] key, String text) {
        return compute(() -> {
            Mac mac = Mac.getInstance("HmacSHA256");
            mac.init(new SecretKeySpec(key, mac.getAlgorithm()));
            return mac.doFinal(text.getBytes(UTF_8));
        });
    }

    static byte[] pbkdf2(int bits, byte[] password, byte[] salt, int iterations) {
        var spec = new PBEKeySpec(new String(password, UTF_8).toCharArray(), salt, iterations, bits);
        return compute(() -> SecretKeyFactory.getInstance("PBKDF2WithHmacSHA" + bits)
                .generateSecret(spec)
                .getEncoded());
    }

    private static byte[] compute(Computation computation) {
        try {
            return computation.run();
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }
}
