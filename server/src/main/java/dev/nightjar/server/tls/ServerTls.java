package dev.nightjar.server.tls;

import static java.util.Objects.requireNonNull;

import io.netty.handler.ssl.ClientAuth;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import javax.net.ssl.X509TrustManager;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The TLS settings of one listener.
 *
 * @param certificate the PEM certificate chain, or null if there is a PKCS#12 keystore instead
 * @param library auto, boringssl or jdk
 * @param clientCa null if clients are not asked for certificates
 */
public record ServerTls(
        @Nullable Path certificate,
        @Nullable Path key,
        @Nullable Path keystore,
        @Nullable Path intermediates,
        String keyPassword,
        List<String> versions,
        String library,
        @Nullable Path clientCa,
        boolean requiresClientCertificate) {
    private static final Logger LOG = LoggerFactory.getLogger(ServerTls.class);

    /** Returns the files whose change calls for a reload. */
    public List<Path> files() {
        return Stream.of(certificate, key, keystore, intermediates, clientCa)
                .filter(Objects::nonNull)
                .toList();
    }

    public KeyAndChain loadKey() {
        KeyAndChain loaded = certificate == null
                ? KeyAndChain.fromPkcs12(requireNonNull(keystore), keyPassword)
                : KeyAndChain.fromPem(certificate, key != null ? key : certificate, keyPassword);
        return intermediates == null ? loaded : loaded.completedFrom(Pem.certificates(intermediates));
    }

    public ServerContexts loadContexts(long port) {
        KeyAndChain loaded = loadKey();
        if (loaded.chain().getFirst().getNotAfter().toInstant().isBefore(Instant.now())) {
            LOG.warn("The certificate of port {} has expired, so clients will refuse it", port);
        }
        X509TrustManager clients = clientCa == null ? null : ClientTrust.trusting(clientCa);
        // BoringSSL supports few key types for client certificates, and the ClientHello does not announce the type.
        boolean needsJdk = library.equals("jdk") || (library.equals("auto") && clients != null);
        ClientAuth clientAuth = requiresClientCertificate ? ClientAuth.REQUIRE : ClientAuth.OPTIONAL;
        return new ServerContexts(loaded, needsJdk ? TlsLibrary.JDK : TlsLibrary.BORINGSSL, builder -> {
            builder.protocols(versions);
            if (clients != null) {
                builder.trustManager(clients).clientAuth(clientAuth);
            }
        });
    }

    /** Leaves out the key's password. */
    @Override
    public String toString() {
        return "ServerTls" + files();
    }
}
