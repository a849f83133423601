package dev.nightjar.server.identity;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.nimbusds.jose.JWSHeader;
import com.nimbusds.jose.KeySourceException;
import com.nimbusds.jose.jwk.JWKSet;
import dev.nightjar.api.NightjarException;
import dev.nightjar.server.util.TextFile;
import dev.nightjar.server.tls.Pem;
import java.nio.file.Path;
import java.security.Key;
import java.security.interfaces.ECPublicKey;
import java.security.interfaces.RSAPublicKey;
import java.text.ParseException;
import java.util.List;
import javax.crypto.spec.SecretKeySpec;

/** Where the keys for tokens come from. Nimbus uses each only with the algorithms of its own kind. */
@FunctionalInterface
interface JwtKeys {
    int MIN_SECRET_BYTES = 32;

    /** Throws if there are no keys at all. */
    List<? extends Key> candidatesFor(JWSHeader header) throws KeySourceException;

    static JwtKeys secret(String secret) {
        byte[] bytes = secret.getBytes(UTF_8);
        if (bytes.length < MIN_SECRET_BYTES) {
            throw new IllegalArgumentException("it must have at least 32 bytes, or it could be guessed from one token");
        }
        return header -> List.of(new SecretKeySpec(bytes, "HMAC"));
    }

    static JwtKeys file(Path file) {
        String text = TextFile.read(file).strip();
        if (text.startsWith("{")) {
            try {
                return JwtKeySources.fixed(JWKSet.parse(text));
            } catch (ParseException e) {
                throw new NightjarException(file + " is not a valid JWKS: " + e.getMessage(), e);
            } catch (KeySourceException e) {
                throw new NightjarException(file + ": " + e.getMessage(), e);
            }
        }
        List<? extends Key> keys = Pem.publicKeys(file);
        if (!keys.stream().allMatch(key -> key instanceof RSAPublicKey || key instanceof ECPublicKey)) {
            throw new NightjarException(file + " has a key that is neither RSA nor EC");
        }
        return header -> keys;
    }
}
