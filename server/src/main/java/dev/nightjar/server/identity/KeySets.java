package dev.nightjar.server.identity;
import java.time.Duration;
import dev.nightjar.server.plumbing.Encodings;
import java.util.HashSet;
import dev.nightjar.server.plumbing.HttpEndpoint;
import java.io.IOException;
import com.nimbusds.jose.jwk.JWKSet;
import com.nimbusds.jose.JWSAlgorithm;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import static java.nio.charset.StandardCharsets.UTF_8;
import java.net.MalformedURLException;
import java.security.Key;
import com.nimbusds.jose.proc.JWSVerificationKeySelector;
import com.nimbusds.jose.proc.SecurityContext;
import com.nimbusds.jose.jwk.source.JWKSourceBuilder;
import com.nimbusds.jose.jwk.source.ImmutableJWKSet;
import com.nimbusds.jose.jwk.source.JWKSource;
import com.nimbusds.jose.KeySourceException;
import com.nimbusds.jose.jwk.OctetSequenceKey;
import com.nimbusds.jose.jwk.ECKey;
import com.nimbusds.jose.jwk.RSAKey;
import com.nimbusds.jose.jwk.KeyUse;
import com.nimbusds.jose.jwk.JWKMatcher;
import com.nimbusds.jose.jwk.JWKSelector;
import com.nimbusds.jose.util.Resource;

/** The keys for tokens that a JSON Web Key Set holds, in a file or at a URL. */
final class KeySets {
    static final Duration USUAL_LIFETIME = Duration.ofMinutes(5);

    private static final Logger LOG = LoggerFactory.getLogger(KeySets.class);
    private static final Duration TIMEOUT = Duration.ofSeconds(3);
    private static final int LARGEST_BYTES = 1 << 20;

    private KeySets() {}

    /** Throws if the set has no key that could verify a token. */
    static TokenKeys fixed(JWKSet keys) throws KeySourceException {
        JWKSource<SecurityContext> source = new ImmutableJWKSet<>(keys);
        requireUsableKey(source, true);
        return from(source, true);
    }

    /**
     * Fetches the keys again after their lifetime, and sooner for a key that is not known, at most twice in a hundredth of that
     * time. While the URL fails, the last good keys stay. Whoever can read it could forge tokens with a shared secret, so none is taken.
     */
    static TokenKeys fetched(String url, Duration lifetime) {
        var endpoint = new HttpEndpoint(url);
        try {
            return from(
                    JWKSourceBuilder.<SecurityContext>create(Encodings.httpAddress(url).toURL(), unused -> fetch(endpoint))
                            .cache(lifetime.toMillis(), lifetime.toMillis() / 20)
                            .refreshAheadCache(false)
                            .rateLimited(lifetime.toMillis() / 100)
                            .outageTolerantForever()
                            .build(),
                    false);
        } catch (MalformedURLException e) {
            throw new IllegalArgumentException(e.getMessage(), e);
        }
    }

    private static Resource fetch(HttpEndpoint endpoint) throws IOException {
        try {
            HttpEndpoint.Answer answer = endpoint.get("", LARGEST_BYTES, TIMEOUT);
            if (answer.status() != 200) {
                throw new IOException("it answered with status " + answer.status());
            }
            return new Resource(new String(answer.body(), UTF_8), null);
        } catch (IOException e) {
            LOG.warn("The keys for tokens cannot be fetched from {}, so any earlier ones stay: {}", endpoint.address(), e.getMessage());
            throw e;
        }
    }

    private static TokenKeys from(JWKSource<SecurityContext> source, boolean withSecrets) {
        var algorithms = new HashSet<JWSAlgorithm>(JWSAlgorithm.Family.RSA);
        algorithms.addAll(JWSAlgorithm.Family.EC);
        algorithms.addAll(withSecrets ? JWSAlgorithm.Family.HMAC_SHA : List.of());
        var selector = new JWSVerificationKeySelector<>(algorithms, source);
        return header -> {
            List<Key> found = selector.selectJWSKeys(header, null);
            if (found.isEmpty() && selector.isAllowed(header.getAlgorithm())) {
                requireUsableKey(source, withSecrets);
            }
            return found;
        };
    }

    private static void requireUsableKey(JWKSource<SecurityContext> source, boolean withSecrets) throws KeySourceException {
        var forSignatures = new JWKSelector(new JWKMatcher.Builder().keyUses(KeyUse.SIGNATURE, null).build());
        if (source.get(forSignatures, null).stream()
                .noneMatch(key -> key instanceof RSAKey
                        || key instanceof ECKey
                        || (withSecrets && key instanceof OctetSequenceKey && key.size() >= 8 * TokenKeys.SHORTEST_SECRET_BYTES))) {
            throw new KeySourceException("the JWKS has no usable key; it needs an RSA or EC key for signatures"
                    + (withSecrets ? ", or a shared secret of at least 32 bytes" : ""));
        }
    }
}
