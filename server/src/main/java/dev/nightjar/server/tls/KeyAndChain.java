package dev.nightjar.server.tls;

import dev.nightjar.api.NightjarException;
import dev.nightjar.server.config.TextFile;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.InvalidKeyException;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.Signature;
import java.security.SignatureException;
import java.security.cert.X509Certificate;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import javax.net.ssl.KeyManagerFactory;

/** A private key with the certificates that go with it. */
public record KeyAndChain(PrivateKey key, List<X509Certificate> chain) {
    public static KeyAndChain fromPem(Path certificate, Path key, String password) {
        var pair = new KeyAndChain(Pem.privateKey(key, password), Pem.certificates(certificate));
        if (!pair.matches()) {
            throw new NightjarException(
                    "the key in " + key + " does not belong to the first certificate in " + certificate);
        }
        return pair;
    }

    public static KeyAndChain fromPkcs12(Path file, String password) {
        try (InputStream in = Files.newInputStream(file)) {
            KeyStore store = KeyStore.getInstance("PKCS12");
            store.load(in, password.toCharArray());
            for (String alias : Collections.list(store.aliases())) {
                if (store.getKey(alias, password.toCharArray()) instanceof PrivateKey key) {
                    return new KeyAndChain(
                            key,
                            Stream.of(store.getCertificateChain(alias))
                                    .map(X509Certificate.class::cast)
                                    .toList());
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
        try {
            KeyStore store = KeyStore.getInstance("PKCS12");
            store.load(null, null);
            store.setKeyEntry("own", key, new char[0], chain.toArray(X509Certificate[]::new));
            var managers = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
            managers.init(store, new char[0]);
            return managers;
        } catch (GeneralSecurityException | IOException e) {
            throw new NightjarException("TLS cannot be set up: " + e.getMessage(), e);
        }
    }

    /** A renewal replaces two files, and between the two they do not match. */
    private boolean matches() {
        try {
            String algorithm = key.getAlgorithm();
            Signature signature = Signature.getInstance(
                    algorithm.equals("RSA") ? "SHA256withRSA" : algorithm.equals("EC") ? "SHA256withECDSA" : algorithm);
            signature.initSign(key);
            byte[] signed = signature.sign();
            signature.initVerify(chain.get(0).getPublicKey());
            return signature.verify(signed);
        } catch (InvalidKeyException | SignatureException e) {
            return false;
        } catch (GeneralSecurityException e) {
            throw new NightjarException("keys of the kind " + key.getAlgorithm() + " are not supported", e);
        }
    }

    @Override
    public String toString() {
        return "KeyAndChain[" + chain.get(0).getSubjectX500Principal() + "]";
    }
}
