package dev.nightjar.connectors.support;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.util.HexFormat;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/** The JDK's cryptographic primitives, without their checked exceptions. */
public final class Crypto {
    private static final SecureRandom RANDOM = new SecureRandom();

    private Crypto() {}

    public static byte[] random(int count) {
        byte[] bytes = new byte[count];
        RANDOM.nextBytes(bytes);
        return bytes;
    }

    /** Returns 160 random bits in hexadecimal. */
    public static String randomToken() {
        return HexFormat.of().formatHex(random(20));
    }

    public static MessageDigest digest(int bits) {
        try {
            return MessageDigest.getInstance("SHA-" + bits);
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }

    public static byte[] sha(int bits, byte[] data) {
        return digest(bits).digest(data);
    }

    public static byte[] hmacSha256(byte[] key, String text) {
        return hmacSha256(key, text.getBytes(UTF_8), new byte[0]);
    }

    public static byte[] hmacSha256(byte[] key, byte[] head, byte[] rest) {
        try {
            Mac mac = Mac.getInstance("HmacSHA256");
            mac.init(new SecretKeySpec(key, mac.getAlgorithm()));
            mac.update(head);
            return mac.doFinal(rest);
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }
}
