package dev.nightjar.server.tls;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.cert.X509Certificate;
import java.util.List;
import java.util.Map;
import javax.security.auth.x500.X500Principal;
import org.jspecify.annotations.Nullable;

/** The subject of a client's certificate, which is null if the client presented none. */
public final class Certificates {
    /** OpenSSL's names for the attributes that Java would spell differently. */
    private static final Map<String, String> OID_NAMES = Map.ofEntries(
            Map.entry("1.2.840.113549.1.9.1", "emailAddress"),
            Map.entry("2.5.4.4", "SN"),
            Map.entry("2.5.4.5", "serialNumber"),
            Map.entry("2.5.4.9", "street"),
            Map.entry("2.5.4.12", "title"),
            Map.entry("2.5.4.13", "description"),
            Map.entry("2.5.4.17", "postalCode"),
            Map.entry("2.5.4.42", "GN"),
            Map.entry("2.5.4.46", "dnQualifier"),
            Map.entry("2.5.4.97", "organizationIdentifier"));

    private Certificates() {}

    /** Returns the subject as {@code openssl x509 -subject -nameopt RFC2253} prints it, which Mosquitto's ACL files use. */
    public static @Nullable String subject(List<X509Certificate> chain) {
        if (chain.isEmpty()) {
            return null;
        }
        var subject = new StringBuilder();
        for (byte part : chain.getFirst()
                .getSubjectX500Principal()
                .getName(X500Principal.RFC2253, OID_NAMES)
                .getBytes(UTF_8)) {
            subject.append(part < 0 ? "\\%02X".formatted(part) : Character.toString(part));
        }
        return subject.toString();
    }
}
