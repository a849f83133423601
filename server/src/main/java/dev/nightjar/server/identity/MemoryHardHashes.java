package dev.nightjar.server.identity;

import dev.nightjar.api.PasswordHash;
import java.security.MessageDigest;
import java.util.Base64;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.bouncycastle.crypto.generators.Argon2BytesGenerator;
import org.bouncycastle.crypto.generators.OpenBSDBCrypt;
import org.bouncycastle.crypto.params.Argon2Parameters;

/** Reads the password hashes that the JDK lacks: Mosquitto's Argon2id, and the bcrypt of EMQX. */
public final class MemoryHardHashes implements PasswordHash.Scheme {
    private static final int MAX_ARGON_KIB = 1 << 20;
    private static final Pattern ARGON =
            Pattern.compile("\\$argon2id\\$v=19\\$m=(\\d+),t=(\\d+),p=(\\d+)\\$([^$]{6,})\\$([^$]{6,})");
    private static final Pattern BCRYPT = Pattern.compile("\\$2[aby]\\$(0[4-9]|1[0-6])\\$[./A-Za-z0-9]{53}");

    @Override
    public Optional<Predicate<byte[]>> parse(String text) {
        if (BCRYPT.matcher(text).matches()) {
            return Optional.of(password -> OpenBSDBCrypt.checkPassword(text, password));
        }
        return Optional.of(ARGON.matcher(text)).filter(Matcher::matches).map(MemoryHardHashes::argon2id);
    }

    private static Predicate<byte[]> argon2id(Matcher parts) {
        Argon2Parameters parameters = new Argon2Parameters.Builder(Argon2Parameters.ARGON2_id)
                .withVersion(Argon2Parameters.ARGON2_VERSION_13)
                .withMemoryAsKB(PasswordHash.cost(parts.group(1), MAX_ARGON_KIB))
                .withIterations(PasswordHash.cost(parts.group(2), 1000))
                .withParallelism(PasswordHash.cost(parts.group(3), 255))
                .withSalt(Base64.getDecoder().decode(parts.group(4)))
                .build();
        byte[] expected = Base64.getDecoder().decode(parts.group(5));
        return password -> {
            var generator = new Argon2BytesGenerator();
            generator.init(parameters);
            byte[] hash = new byte[expected.length];
            generator.generateBytes(password, hash);
            return MessageDigest.isEqual(hash, expected);
        };
    }
}
