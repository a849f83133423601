package dev.nightjar.server.tls;

import dev.nightjar.api.NightjarException;
import dev.nightjar.server.util.TextFile;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.CRL;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509ExtendedTrustManager;
import javax.net.ssl.X509TrustManager;
import org.jspecify.annotations.Nullable;

/** Trusts the client certificates that certain authorities issued and that no revocation list revokes. */
public final class ClientTrust {
    private final X509TrustManager authorities;
    private final List<CRL> revocations;

    public ClientTrust(Path authoritiesFile, Optional<Path> revocationsFile) {
        authorities = trusting(authoritiesFile);
        revocations = revocationsFile.map(ClientTrust::readRevocations).orElse(List.of());
    }

    /** Trusts the authorities in a file or, given none, the JVM's. */
    static X509ExtendedTrustManager trusting(@Nullable Path file) {
        try {
            KeyStore anchors = null;
            if (file != null) {
                anchors = KeyStore.getInstance(KeyStore.getDefaultType());
                anchors.load(null, null);
                for (X509Certificate authority : Pem.certificates(file)) {
                    anchors.setCertificateEntry("authority " + anchors.size(), authority);
                }
            }
            TrustManagerFactory factory = TrustManagerFactory.getInstance("PKIX");
            factory.init(anchors);
            return (X509ExtendedTrustManager) factory.getTrustManagers()[0];
        } catch (GeneralSecurityException | IOException e) {
            throw new NightjarException("TLS cannot be set up: " + e.getMessage(), e);
        }
    }

    private static List<CRL> readRevocations(Path file) {
        try (InputStream in = Files.newInputStream(file)) {
            List<CRL> lists =
                    List.copyOf(CertificateFactory.getInstance("X.509").generateCRLs(in));
            if (lists.isEmpty()) {
                throw new NightjarException(file + " holds no revocation list");
            }
            return lists;
        } catch (GeneralSecurityException e) {
            throw new NightjarException(file + " cannot be read as a revocation list: " + e.getMessage(), e);
        } catch (IOException e) {
            throw TextFile.unreadable(file, e);
        }
    }

    /** Checks a chain again, since it may have been revoked after the handshake that a resumed session skips. */
    public boolean trusts(List<X509Certificate> chain) {
        try {
            authorities.checkClientTrusted(
                    chain.toArray(X509Certificate[]::new),
                    chain.getFirst().getPublicKey().getAlgorithm());
        } catch (CertificateException e) {
            return false;
        }
        // An intermediate authority may be in the trusted file instead of the client's chain.
        Stream<X509Certificate> issuers = Stream.of(authorities.getAcceptedIssuers())
                .filter(issuer -> chain.stream()
                        .anyMatch(each -> each.getIssuerX500Principal().equals(issuer.getSubjectX500Principal())));
        return Stream.concat(chain.stream(), issuers)
                .noneMatch(certificate -> revocations.stream().anyMatch(list -> list.isRevoked(certificate)));
    }
}
