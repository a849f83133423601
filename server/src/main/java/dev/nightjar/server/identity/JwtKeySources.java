package dev.nightjar.server.identity;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.nimbusds.jose.JWSAlgorithm;
import com.nimbusds.jose.KeySourceException;
import com.nimbusds.jose.jwk.ECKey;
import com.nimbusds.jose.jwk.JWKSet;
import com.nimbusds.jose.jwk.KeyUse;
import com.nimbusds.jose.jwk.OctetSequenceKey;
import com.nimbusds.jose.jwk.RSAKey;
import com.nimbusds.jose.jwk.source.ImmutableJWKSet;
import com.nimbusds.jose.jwk.source.JWKSetUnavailableException;
import com.nimbusds.jose.jwk.source.JWKSource;
import com.nimbusds.jose.jwk.source.JWKSourceBuilder;
import com.nimbusds.jose.jwk.source.RateLimitReachedException;
import com.nimbusds.jose.proc.JWSVerificationKeySelector;
import com.nimbusds.jose.proc.SecurityContext;
import com.nimbusds.jose.util.Resource;
import dev.nightjar.api.NightjarException;
import dev.nightjar.connectors.support.Encodings;
import dev.nightjar.connectors.support.HttpEndpoint;
import dev.nightjar.server.tls.ClientTls;
import dev.nightjar.server.tls.Pem;
import dev.nightjar.server.util.TextFile;
import dev.nightjar.util.Text;
import java.io.IOException;
import java.net.MalformedURLException;
import java.net.URL;
import java.nio.file.Path;
import java.security.Key;
import java.security.interfaces.ECPublicKey;
import java.security.interfaces.RSAPublicKey;
import java.text.ParseException;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import javax.crypto.spec.SecretKeySpec;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Creates {@link JwtKeys} from a shared secret, a file, or the URL of a JSON Web Key Set. */
public final class JwtKeySources {
    public static final Duration DEFAULT_LIFETIME = Duration.ofMinutes(5);
    private static final int MIN_SECRET_BYTES = 32;

    private static final Logger LOG = LoggerFactory.getLogger(JwtKeySources.class);
    private static final Duration TIMEOUT = Duration.ofSeconds(3);
    private static final int MAX_BYTES = 1 << 20;

    private JwtKeySources() {}

    /** Throws if the set has no key that could verify a token. */
    private static JwtKeys fixed(JWKSet keys) throws KeySourceException {
        requireUsableKey(keys, true);
        return from(new ImmutableJWKSet<>(keys), true);
    }

    /**
     * Caches the keys for their lifetime. An unknown key id causes a rate-limited fetch, and the last good keys are kept
     * while the URL fails. Shared secrets are ignored, since anyone who can read the URL could forge tokens with them.
     */
    public static JwtKeys fetched(String url, Duration lifetime) {
        var endpoint = new HttpEndpoint(url, Map.of(), ClientTls.lazy(null));
        var latest = new AtomicReference<JWKSet>();
        try {
            URL address = Encodings.httpUrl(url).toURL();
            var source = JWKSourceBuilder.<SecurityContext>create(address, _ -> fetch(endpoint, latest))
                    .cache(lifetime.toMillis(), lifetime.toMillis() / 20)
                    .refreshAheadCache(false)
                    .rateLimited(lifetime.toMillis() / 100)
                    .outageTolerantForever();
            JwtKeys cached = from(source.build(), false);
            return header -> {
                List<? extends Key> found = List.of();
                try {
                    found = cached.candidatesFor(header);
                } catch (RateLimitReachedException e) {
                    LOG.debug("A token's key is not known, and the JWKS was fetched just now", e);
                }
                if (found.isEmpty()) {
                    requireUsableKey(
                            Optional.ofNullable(latest.get())
                                    .orElseThrow(() -> new JWKSetUnavailableException("not fetched yet")),
                            false);
                }
                return found;
            };
        } catch (MalformedURLException e) {
            throw new IllegalArgumentException(e.getMessage(), e);
        }
    }

    private static Resource fetch(HttpEndpoint endpoint, AtomicReference<JWKSet> latest) throws IOException {
        try {
            HttpEndpoint.Response answer = endpoint.get("", MAX_BYTES, TIMEOUT);
            if (answer.status() != 200) {
                throw new IOException("it answered with status " + answer.status());
            }
            String text = new String(answer.body(), UTF_8);
            latest.set(JWKSet.parse(text));
            return new Resource(text, null);
        } catch (IOException | ParseException e) {
            LOG.warn(
                    "The JWKS cannot be fetched from {}, so any earlier keys are kept: {}",
                    endpoint.address(),
                    Text.quote(String.valueOf(e.getMessage())));
            throw new IOException(e);
        }
    }

    private static JwtKeys from(JWKSource<SecurityContext> source, boolean withSecrets) {
        var algorithms = new HashSet<JWSAlgorithm>(JWSAlgorithm.Family.RSA);
        algorithms.addAll(JWSAlgorithm.Family.EC);
        algorithms.addAll(withSecrets ? JWSAlgorithm.Family.HMAC_SHA : List.of());
        var selector = new JWSVerificationKeySelector<>(algorithms, source);
        return header -> selector.selectJWSKeys(header, null);
    }

    private static void requireUsableKey(JWKSet keys, boolean withSecrets) throws KeySourceException {
        if (keys.getKeys().stream()
                .filter(key -> !KeyUse.ENCRYPTION.equals(key.getKeyUse()))
                .noneMatch(key -> key instanceof RSAKey
                        || key instanceof ECKey
                        || (withSecrets && key instanceof OctetSequenceKey && key.size() >= 8 * MIN_SECRET_BYTES))) {
            throw new KeySourceException("the JWKS has no usable key; it needs an RSA or EC key for signatures"
                    + (withSecrets ? ", or a shared secret of at least 32 bytes" : ""));
        }
    }

    public static JwtKeys secret(String secret) {
        byte[] bytes = secret.getBytes(UTF_8);
        if (bytes.length < MIN_SECRET_BYTES) {
            throw new IllegalArgumentException("it must have at least 32 bytes, or it could be guessed from one token");
        }
        return header -> List.of(new SecretKeySpec(bytes, "HMAC"));
    }

    public static JwtKeys file(Path file) {
        String text = TextFile.read(file).strip();
        if (text.startsWith("{")) {
            try {
                return fixed(JWKSet.parse(text));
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
