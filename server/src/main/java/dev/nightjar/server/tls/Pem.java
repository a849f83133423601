package dev.nightjar.server.tls;

import dev.nightjar.api.NightjarException;
import dev.nightjar.server.util.TextFile;
import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.bouncycastle.asn1.pkcs.PrivateKeyInfo;
import org.bouncycastle.asn1.x509.SubjectPublicKeyInfo;
import org.bouncycastle.asn1.x9.X9ObjectIdentifiers;
import org.bouncycastle.cert.X509CertificateHolder;
import org.bouncycastle.cert.jcajce.JcaX509CertificateConverter;
import org.bouncycastle.jce.provider.BouncyCastleProvider;
import org.bouncycastle.openssl.PEMEncryptedKeyPair;
import org.bouncycastle.openssl.PEMException;
import org.bouncycastle.openssl.PEMKeyPair;
import org.bouncycastle.openssl.PEMParser;
import org.bouncycastle.openssl.bc.BcPEMDecryptorProvider;
import org.bouncycastle.openssl.jcajce.JcaPEMKeyConverter;
import org.bouncycastle.pkcs.PKCS8EncryptedPrivateKeyInfo;
import org.bouncycastle.pkcs.PKCSException;
import org.bouncycastle.pkcs.jcajce.JcePKCSPBEInputDecryptorProviderBuilder;

/** Reads certificates and keys from PEM files. */
public final class Pem {
    private Pem() {}

    /** Reads a file or, as OpenSSL does, the .pem, .crt and hash-named files of a directory. */
    public static List<X509Certificate> certificates(Path file) {
        var certificates = new LinkedHashSet<X509Certificate>();
        try {
            for (Object block : Files.isDirectory(file) ? blocksInDirectory(file) : blocks(file)) {
                if (block instanceof X509CertificateHolder certificate) {
                    certificates.add(new JcaX509CertificateConverter().getCertificate(certificate));
                }
            }
        } catch (GeneralSecurityException e) {
            throw new NightjarException(file + " has a certificate that cannot be read: " + e.getMessage(), e);
        }
        return found(List.copyOf(certificates), file, "certificate");
    }

    /** Reads a key in PKCS#8, PKCS#1 or SEC 1, encrypted or not. */
    public static PrivateKey privateKey(Path file, String password) {
        var keys = new ArrayList<PrivateKey>();
        try {
            for (Object block : blocks(file)) {
                if (decrypted(block, password.toCharArray()) instanceof PrivateKeyInfo key) {
                    keys.add(converter().getPrivateKey(key));
                }
            }
        } catch (IOException | PKCSException e) {
            throw new NightjarException(
                    "the key in " + file + " cannot be read; if it is encrypted, its password is missing or wrong", e);
        }
        return found(keys, file, "private key").getFirst();
    }

    private static Object decrypted(Object block, char[] password) throws IOException, PKCSException {
        if (block instanceof PKCS8EncryptedPrivateKeyInfo encrypted) {
            return encrypted.decryptPrivateKeyInfo(new JcePKCSPBEInputDecryptorProviderBuilder()
                    .setProvider(new BouncyCastleProvider())
                    .build(password));
        }
        Object plain = block instanceof PEMEncryptedKeyPair encrypted
                ? encrypted.decryptKeyPair(new BcPEMDecryptorProvider(password))
                : block;
        return plain instanceof PEMKeyPair pair ? pair.getPrivateKeyInfo() : plain;
    }

    /** Reads public keys, and those of certificates. */
    public static List<PublicKey> publicKeys(Path file) {
        var keys = new ArrayList<PublicKey>();
        try {
            for (Object block : blocks(file)) {
                if ((block instanceof X509CertificateHolder certificate ? certificate.getSubjectPublicKeyInfo() : block)
                        instanceof SubjectPublicKeyInfo key) {
                    keys.add(converter().getPublicKey(key));
                }
            }
        } catch (PEMException e) {
            throw new NightjarException(file + " has a public key that cannot be read: " + e.getMessage(), e);
        }
        return found(keys, file, "public key");
    }

    private static JcaPEMKeyConverter converter() {
        return new JcaPEMKeyConverter().setAlgorithmMapping(X9ObjectIdentifiers.id_ecPublicKey, "EC");
    }

    private static <T> List<T> found(List<T> items, Path file, String what) {
        if (items.isEmpty()) {
            throw new NightjarException(file + " holds no " + what + " in PEM");
        }
        return items;
    }

    private static List<Object> blocksInDirectory(Path directory) {
        try (Stream<Path> files = Files.list(directory)) {
            return files.filter(
                            file -> Files.isRegularFile(file) && file.toString().matches(".*\\.(pem|crt|\\d+)"))
                    .sorted()
                    .flatMap(file -> blocks(file).stream())
                    .toList();
        } catch (IOException e) {
            throw TextFile.unreadable(directory, e);
        }
    }

    private static List<Object> blocks(Path file) {
        String text = TextFile.lines(file).stream().map(TextFile.Line::text).collect(Collectors.joining("\n"));
        var blocks = new ArrayList<>();
        try (var parser = new PEMParser(new StringReader(text))) {
            for (Object block; (block = parser.readObject()) != null; ) {
                blocks.add(block);
            }
        } catch (IOException | IllegalStateException | IllegalArgumentException e) {
            throw new NightjarException(file + " is not valid PEM: " + e.getMessage(), e);
        }
        return blocks;
    }
}
