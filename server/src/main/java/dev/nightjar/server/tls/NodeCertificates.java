package dev.nightjar.server.tls;

import dev.nightjar.api.NightjarException;
import dev.nightjar.cluster.Peers;
import dev.nightjar.connectors.support.Crypto;
import dev.nightjar.server.util.PrivateFile;
import dev.nightjar.server.util.TextFile;
import io.netty.util.NetUtil;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.PrivateKey;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.Date;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.asn1.x509.BasicConstraints;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.GeneralName;
import org.bouncycastle.asn1.x509.GeneralNames;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.operator.OperatorCreationException;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;
import org.jspecify.annotations.Nullable;

/** A cluster's directory of certificates: {@code ca.crt}, and {@code NAME.crt} and {@code NAME.key} for each node. */
public final class NodeCertificates {
    private static final String AUTHORITY = "ca";
    private static final X500Name ISSUER = new X500Name("CN=Nightjar cluster");
    private static final Duration LIFETIME = Duration.ofDays(3650);

    private NodeCertificates() {}

    /** Finds and checks a node's files or, without a name, those of the first node that has a key here. */
    public static Peers.Tls find(Path directory, @Nullable String node) {
        String name = node != null ? node : anyNode(directory);
        var files = new Peers.Tls(
                directory.resolve(AUTHORITY + ".crt"),
                directory.resolve(name + ".crt"),
                directory.resolve(name + ".key"));
        Pem.certificates(files.authority());
        KeyAndChain.fromPem(files.certificate(), files.key(), "");
        return files;
    }

    private static String anyNode(Path directory) {
        try (Stream<Path> files = Files.list(directory)) {
            return files.map(file -> file.getFileName().toString())
                    .filter(name -> name.endsWith(".key") && !name.equals(AUTHORITY + ".key"))
                    .map(name -> name.substring(0, name.lastIndexOf('.')))
                    .findFirst()
                    .orElseThrow(() -> new NightjarException(directory + " holds no node's key"));
        } catch (IOException e) {
            throw TextFile.unreadable(directory, e);
        }
    }

    /** Creates the authority and the certificates that are missing. Returns the nodes that got a new one. */
    public static List<String> make(Path directory, Map<String, String> hosts) {
        if (hosts.containsKey(AUTHORITY)) {
            throw new IllegalArgumentException("no node can be named " + AUTHORITY);
        }
        try {
            if (!Files.exists(directory.resolve(AUTHORITY + ".crt"))) {
                issue(directory, AUTHORITY, null, null);
            }
            List<String> missing = hosts.keySet().stream()
                    .filter(name -> !Files.exists(directory.resolve(name + ".crt")))
                    .toList();
            for (String name : missing) {
                issue(directory, name, hosts.get(name), Pem.privateKey(directory.resolve(AUTHORITY + ".key"), ""));
            }
            return missing;
        } catch (GeneralSecurityException | IOException | OperatorCreationException e) {
            throw new NightjarException("cannot make the certificates: " + e.getMessage(), e);
        }
    }

    /** Without a host and a signer, it creates the self-signed authority. */
    private static void issue(Path directory, String name, @Nullable String host, @Nullable PrivateKey signer)
            throws GeneralSecurityException, IOException, OperatorCreationException {
        var generator = KeyPairGenerator.getInstance("EC");
        generator.initialize(256);
        KeyPair pair = generator.generateKeyPair();
        var builder = new JcaX509v3CertificateBuilder(
                        ISSUER,
                        new BigInteger(1, Crypto.random(16)),
                        Date.from(Instant.now().minus(Duration.ofDays(1))),
                        Date.from(Instant.now().plus(LIFETIME)),
                        host == null ? ISSUER : new X500Name("CN=" + name),
                        pair.getPublic())
                .addExtension(Extension.basicConstraints, true, new BasicConstraints(host == null));
        if (host != null) {
            int kind = NetUtil.createByteArrayFromIpAddressString(host) != null
                    ? GeneralName.iPAddress
                    : GeneralName.dNSName;
            builder.addExtension(
                    Extension.subjectAlternativeName, false, new GeneralNames(new GeneralName(kind, host)));
        }
        var signing = new JcaContentSignerBuilder("SHA256withECDSA").build(signer != null ? signer : pair.getPrivate());
        write(directory.resolve(name + ".key"), "PRIVATE KEY", pair.getPrivate().getEncoded());
        write(
                directory.resolve(name + ".crt"),
                "CERTIFICATE",
                builder.build(signing).getEncoded());
    }

    private static void write(Path file, String label, byte[] der) {
        String text = Base64.getMimeEncoder(64, new byte[] {'\n'}).encodeToString(der);
        PrivateFile.write(file, List.of("-----BEGIN " + label + "-----", text, "-----END " + label + "-----"));
    }
}
