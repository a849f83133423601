package dev.nightjar.server.identity;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.nimbusds.jose.JWSAlgorithm;
import com.nimbusds.jose.JWSHeader;
import com.nimbusds.jose.KeySourceException;
import com.nimbusds.jose.jwk.JWKSet;
import com.nimbusds.jose.jwk.source.ImmutableJWKSet;
import com.nimbusds.jose.jwk.source.JWKSource;
import com.nimbusds.jose.jwk.source.JWKSourceBuilder;
import com.nimbusds.jose.proc.JWSVerificationKeySelector;
import com.nimbusds.jose.proc.SecurityContext;
import com.nimbusds.jose.util.DefaultResourceRetriever;
import dev.nightjar.api.NightjarException;
import dev.nightjar.server.config.TextFile;
import dev.nightjar.server.plumbing.Encodings;
import dev.nightjar.server.tls.Pem;
import java.net.MalformedURLException;
import java.nio.file.Path;
import java.security.Key;
import java.security.interfaces.ECPublicKey;
import java.security.interfaces.RSAPublicKey;
import java.text.ParseException;
import java.util.HashSet;
import java.util.List;
import javax.crypto.spec.SecretKeySpec;

/** Where the keys for tokens come from. Nimbus uses each only with the algorithms of its own kind. */
@FunctionalInterface
interface TokenKeys {
    List<? extends Key> candidatesFor(JWSHeader header) throws KeySourceException;

    static TokenKeys secret(String secret) {
        byte[] bytes = secret.getBytes(UTF_8);
        if (bytes.length < 32) {
            throw new IllegalArgumentException("it must have at least 32 bytes, or it could be guessed from one token");
        }
        return header -> List.of(new SecretKeySpec(bytes, "HMAC"));
    }

    static TokenKeys file(Path file) {
        String text = TextFile.read(file).strip();
        if (text.startsWith("{")) {
            try {
                return from(new ImmutableJWKSet<>(JWKSet.parse(text)));
            } catch (ParseException e) {
                throw new NightjarException(file + " is not a valid JWKS: " + e.getMessage(), e);
            }
        }
        List<? extends Key> keys = Pem.publicKeys(file);
        if (!keys.stream().allMatch(key -> key instanceof RSAPublicKey || key instanceof ECPublicKey)) {
            throw new NightjarException(file + " has a key that is neither RSA nor EC");
        }
        return header -> keys;
    }

    /** Caches the keys for five minutes, and asks again sooner, at most twice in 30 s, for a key that it does not know. */
    static TokenKeys url(String url) {
        try {
            var retriever = new DefaultResourceRetriever(3000, 3000, 1 << 20);
            return from(JWKSourceBuilder.<SecurityContext>create(
                            Encodings.httpAddress(url).toURL(), retriever)
                    .refreshAheadCache(false)
                    .build());
        } catch (MalformedURLException e) {
            throw new IllegalArgumentException(e.getMessage(), e);
        }
    }

    private static TokenKeys from(JWKSource<SecurityContext> source) {
        var algorithms = new HashSet<JWSAlgorithm>(JWSAlgorithm.Family.RSA);
        algorithms.addAll(JWSAlgorithm.Family.EC);
        var selector = new JWSVerificationKeySelector<>(algorithms, source);
        return header -> selector.selectJWSKeys(header, null);
    }
}
