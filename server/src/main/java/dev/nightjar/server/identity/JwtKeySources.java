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
import dev.nightjar.connectors.support.Encodings;
import dev.nightjar.connectors.support.HttpEndpoint;
import dev.nightjar.util.Text;
import java.io.IOException;
import java.net.MalformedURLException;
import java.security.Key;
import java.text.ParseException;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The keys for tokens that a JSON Web Key Set holds, in a file or at a URL. */
final class JwtKeySources {
    static final Duration DEFAULT_LIFETIME = Duration.ofMinutes(5);

    private static final Logger LOG = LoggerFactory.getLogger(JwtKeySources.class);
    private static final Duration TIMEOUT = Duration.ofSeconds(3);
    private static final int MAX_BYTES = 1 << 20;

    private JwtKeySources() {}

    /** Throws if the set has no key that could verify a token. */
    static JwtKeys fixed(JWKSet keys) throws KeySourceException {
        requireUsableKey(keys, true);
        return from(new ImmutableJWKSet<>(keys), true);
    }

    /**
     * Fetches the keys again after their lifetime, and sooner for a key that is not known, at most twice in a hundredth of that
     * time. While the URL fails, the last good keys stay. Whoever can read it could forge tokens with a shared secret, so none is taken.
     */
    static JwtKeys fetched(String url, Duration lifetime) {
        var endpoint = new HttpEndpoint(url);
        var latest = new AtomicReference<JWKSet>();
        try {
            JwtKeys cached = from(
                    JWKSourceBuilder.<SecurityContext>create(
                                    Encodings.httpUrl(url).toURL(), unused -> fetch(endpoint, latest))
                            .cache(lifetime.toMillis(), lifetime.toMillis() / 20)
                            .refreshAheadCache(false)
                            .rateLimited(lifetime.toMillis() / 100)
                            .outageTolerantForever()
                            .build(),
                    false);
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
                    "The keys for tokens cannot be fetched from {}, so any earlier ones stay: {}",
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
                        || (withSecrets
                                && key instanceof OctetSequenceKey
                                && key.size() >= 8 * JwtKeys.MIN_SECRET_BYTES))) {
            throw new KeySourceException("the JWKS has no usable key; it needs an RSA or EC key for signatures"
                    + (withSecrets ? ", or a shared secret of at least 32 bytes" : ""));
        }
    }
}
