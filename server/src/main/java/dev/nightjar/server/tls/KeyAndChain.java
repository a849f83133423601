package dev.nightjar.server.tls;

import dev.nightjar.api.NightjarException;
import dev.nightjar.server.util.TextFile;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.InvalidKeyException;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.Provider;
import java.security.Signature;
import java.security.SignatureException;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import javax.net.ssl.KeyManagerFactory;
import org.jspecify.annotations.Nullable;

/** A private key with the certificates that go with it. */
public record KeyAndChain(PrivateKey key, List<X509Certificate> chain) {
    public static KeyAndChain fromPem(Path certificate, Path key, String password) {
        PrivateKey privateKey = Pem.privateKey(key, password);
        List<X509Certificate> all = Pem.certificates(certificate);
        X509Certificate own = all.stream()
                .filter(each -> matches(privateKey, each))
                .findFirst()
                .orElseThrow(() ->
                        new NightjarException("the key in " + key + " belongs to no certificate in " + certificate));
        return new KeyAndChain(privateKey, List.of(own)).completedFrom(all);
    }

    /** Appends the missing issuers that are among the candidates, which may be in any order. */
    public KeyAndChain completedFrom(List<X509Certificate> candidates) {
        var longer = new ArrayList<>(chain);
        for (int i = chain.size() - 1; i < longer.size() && !isIssuedBy(longer.get(i), longer.get(i)); i++) {
            X509Certificate last = longer.get(i);
            candidates.stream()
                    .filter(each -> !longer.contains(each) && isIssuedBy(last, each))
                    .findFirst()
                    .ifPresent(longer::add);
        }
        return new KeyAndChain(key, List.copyOf(longer));
    }

    private static boolean isIssuedBy(X509Certificate certificate, X509Certificate issuer) {
        try {
            if (!certificate.getIssuerX500Principal().equals(issuer.getSubjectX500Principal())) {
                return false;
            }
            certificate.verify(issuer.getPublicKey());
            return true;
        } catch (GeneralSecurityException e) {
            return false;
        }
    }

    public static KeyAndChain fromPkcs12(Path file, String password) {
        try (InputStream in = Files.newInputStream(file)) {
            KeyStore store = KeyStore.getInstance("PKCS12");
            store.load(in, password.toCharArray());
            for (String alias : Collections.list(store.aliases())) {
                if (store.getKey(alias, password.toCharArray()) instanceof PrivateKey key) {
                    var chain = Stream.of(store.getCertificateChain(alias)).map(X509Certificate.class::cast);
                    return new KeyAndChain(key, chain.toList());
                }
            }
            throw new NightjarException(file + " holds no private key");
        } catch (GeneralSecurityException e) {
            throw new NightjarException(file + " cannot be read as PKCS#12: " + e.getMessage(), e);
        } catch (IOException e) {
            throw TextFile.unreadable(file, e);
        }
    }

    public KeyManagerFactory managers() {
        return managers(null);
    }

    /** The provider is null for the JDK's own TLS. */
    KeyManagerFactory managers(@Nullable Provider provider) {
        try {
            KeyStore store = KeyStore.getInstance("PKCS12");
            store.load(null, null);
            store.setKeyEntry("own", key, new char[0], chain.toArray(X509Certificate[]::new));
            var managers = provider == null
                    ? KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm())
                    : KeyManagerFactory.getInstance("PKIX", provider);
            managers.init(store, new char[0]);
            return managers;
        } catch (GeneralSecurityException | IOException e) {
            throw new NightjarException("TLS cannot be set up: " + e.getMessage(), e);
        }
    }

    /** A renewal replaces the key and the certificate one after the other, so for a moment they may not match. */
    private static boolean matches(PrivateKey key, X509Certificate certificate) {
        try {
            String algorithm = key.getAlgorithm();
            Signature signature = Signature.getInstance(
                    algorithm.equals("RSA") ? "SHA256withRSA" : algorithm.equals("EC") ? "SHA256withECDSA" : algorithm);
            signature.initSign(key);
            signature.update((byte) 0);
            byte[] signed = signature.sign();
            signature.initVerify(certificate.getPublicKey());
            signature.update((byte) 0);
            return signature.verify(signed);
        } catch (InvalidKeyException | SignatureException e) {
            return false;
        } catch (GeneralSecurityException e) {
            throw new NightjarException("keys of the kind " + key.getAlgorithm() + " are not supported", e);
        }
    }

    @Override
    public String toString() {
        return "KeyAndChain[" + chain.getFirst().getSubjectX500Principal() + "]";
    }
}
