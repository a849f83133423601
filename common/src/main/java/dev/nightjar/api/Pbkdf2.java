package dev.nightjar.api;

import java.security.DigestException;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.util.Arrays;

/**
 * PBKDF2 with HMAC-SHA-2 (RFC 8018), for a key as long as one hash. The JDK's own takes only text, while an MQTT password
 * can be any bytes. It also hashes the padded password again in every round, which doubles the cost of a login.
 */
final class Pbkdf2 {
    private static final byte[] FIRST_BLOCK = {0, 0, 0, 1};

    private final MessageDigest inner;
    private final MessageDigest outer;

    private Pbkdf2(int bits, byte[] secret) {
        int blockBytes = bits / 4;
        byte[] key = Arrays.copyOf(secret.length > blockBytes ? sha(bits).digest(secret) : secret, blockBytes);
        inner = padded(bits, key, 0x36);
        outer = padded(bits, key, 0x5C);
    }

    static byte[] derive(int bits, byte[] password, byte[] salt, int iterations) {
        var function = new Pbkdf2(bits, password);
        byte[] round = function.hmac(concatenate(salt, FIRST_BLOCK), new byte[bits / 8]);
        byte[] key = round.clone();
        for (int i = 1; i < iterations; i++) {
            function.hmac(round, round);
            for (int at = 0; at < key.length; at++) {
                key[at] ^= round[at];
            }
        }
        return key;
    }

    static byte[] hmac(int bits, byte[] key, byte[] data) {
        return new Pbkdf2(bits, key).hmac(data, new byte[bits / 8]);
    }

    private byte[] hmac(byte[] data, byte[] result) {
        continueFrom(inner, data, result);
        continueFrom(outer, result, result);
        return result;
    }

    private static void continueFrom(MessageDigest begun, byte[] data, byte[] result) {
        try {
            var digest = (MessageDigest) begun.clone();
            digest.update(data);
            digest.digest(result, 0, result.length);
        } catch (CloneNotSupportedException | DigestException e) {
            throw new IllegalStateException(e);
        }
    }

    private static MessageDigest padded(int bits, byte[] key, int pad) {
        byte[] block = key.clone();
        for (int at = 0; at < block.length; at++) {
            block[at] ^= (byte) pad;
        }
        MessageDigest digest = sha(bits);
        digest.update(block);
        return digest;
    }

    static MessageDigest sha(int bits) {
        try {
            return MessageDigest.getInstance("SHA-" + bits);
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }

    static byte[] concatenate(byte[] first, byte[] second) {
        byte[] both = Arrays.copyOf(first, first.length + second.length);
        System.arraycopy(second, 0, both, first.length, second.length);
        return both;
    }
}
