package dev.nightjar.server.identity;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.nightjar.api.LoginFailure;
import dev.nightjar.api.PasswordHash;
import dev.nightjar.api.Verdict;
import dev.nightjar.connectors.support.Crypto;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.Base64;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.regex.Pattern;

/** The server's side of SCRAM-SHA-256 (RFC 5802), over MQTT 5's AUTH exchange and without channel binding. */
final class Scram {
    static final String METHOD = "SCRAM-SHA-256";

    private static final Pattern FIRST = Pattern.compile("([ny],,)(n=([^,]+),r=([^,]{1,1024})(?:,.*)?)");
    private static final Pattern FINAL = Pattern.compile("(c=([^,]+),r=([^,]+)(?:,.*)?),p=([A-Za-z0-9+/]{43}=)");
    private static final byte[] DECOY_KEY = Crypto.random(32);
    private static final int DECOY_ITERATIONS = 10_000;

    private Scram() {}

    /** Answers the client's first message. If its proof is right, {@code admit} gives the verdict. */
    static Verdict begin(
            byte[] data,
            Function<String, Optional<PasswordHash>> hashes,
            BiFunction<String, PasswordHash, Verdict.Allow> admit) {
        var first = FIRST.matcher(new String(data, UTF_8));
        if (!first.matches()) {
            return Verdict.deny();
        }
        String user = first.group(3).replace("=2C", ",").replace("=3D", "=");
        Optional<PasswordHash> hash = hashes.apply(user);
        PasswordHash.ScramKeys keys = hash.flatMap(PasswordHash::scramKeys).orElseGet(() -> decoy(user));
        String nonce = first.group(4) + encode(Crypto.random(18));
        String challenge = "r=" + nonce + ",s=" + encode(keys.salt()) + ",i=" + keys.iterations();
        return Verdict.challenge(challenge.getBytes(UTF_8), answer -> {
            var last = FINAL.matcher(new String(answer, UTF_8));
            if (!last.matches()
                    || !last.group(2).equals(encode(first.group(1).getBytes(UTF_8)))
                    || !last.group(3).equals(nonce)) {
                return Verdict.deny();
            }
            String transcript = first.group(2) + "," + challenge + "," + last.group(1);
            byte[] clientKey = Base64.getDecoder().decode(last.group(4));
            byte[] signature = Crypto.hmacSha256(keys.storedKey(), transcript);
            for (int i = 0; i < clientKey.length; i++) {
                clientKey[i] ^= signature[i];
            }
            return hash.isPresent() && MessageDigest.isEqual(Crypto.sha(256, clientKey), keys.storedKey())
                    ? admit.apply(user, hash.get())
                            .withData(("v=" + encode(Crypto.hmacSha256(keys.serverKey(), transcript))).getBytes(UTF_8))
                    : Verdict.deny(hash.isPresent() ? LoginFailure.WRONG_PASSWORD : LoginFailure.UNKNOWN_USER);
        });
    }

    /** An unknown user gets a challenge too, with the same salt each time, and keys that nobody can match. */
    private static PasswordHash.ScramKeys decoy(String user) {
        byte[] salt = Arrays.copyOf(Crypto.hmacSha256(DECOY_KEY, user), 12);
        return new PasswordHash.ScramKeys(DECOY_ITERATIONS, salt, Crypto.random(32), Crypto.random(32));
    }

    private static String encode(byte[] bytes) {
        return Base64.getEncoder().encodeToString(bytes);
    }
}
