package dev.nightjar.api;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.security.SecureRandom;
import java.util.concurrent.atomic.AtomicLongArray;

/**
 * Remembers which passwords have matched which hashes, so that a fleet that reconnects is not hashed again. It keeps 64 bits of
 * an HMAC of each pair, under a key that never leaves the process. A wrong password still costs a whole hash.
 */
final class VerifiedPasswords {
    /** This takes 2 MiB, and holds most of 200,000 pairs. */
    private static final int SLOTS = 1 << 18;

    private static final int SLOTS_PER_BUCKET = 8;

    /** Where a pair would be, and what stands for it there. */
    record Fingerprint(int firstSlot, long value) {}

    private final AtomicLongArray slots = new AtomicLongArray(SLOTS);
    private final byte[] key = new byte[32];

    VerifiedPasswords() {
        new SecureRandom().nextBytes(key);
    }

    Fingerprint fingerprint(String hash, byte[] password) {
        // No hash has U+0000, so no two pairs join to the same bytes.
        var digest =
                ByteBuffer.wrap(Pbkdf2.hmac(256, key, Pbkdf2.concatenate((hash + '\0').getBytes(UTF_8), password)));
        return new Fingerprint(digest.getInt() & (SLOTS - SLOTS_PER_BUCKET), digest.getLong());
    }

    boolean contains(Fingerprint pair) {
        for (int slot = pair.firstSlot; slot < pair.firstSlot + SLOTS_PER_BUCKET; slot++) {
            if (slots.get(slot) == pair.value) {
                return true;
            }
        }
        return false;
    }

    /** Adds a pair in place of the oldest in its bucket. */
    void add(Fingerprint pair) {
        long value = pair.value;
        for (int slot = pair.firstSlot; slot < pair.firstSlot + SLOTS_PER_BUCKET; slot++) {
            value = slots.getAndSet(slot, value);
        }
    }
}
