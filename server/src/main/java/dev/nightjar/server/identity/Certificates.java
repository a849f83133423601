package dev.nightjar.server.identity;

import java.security.cert.X509Certificate;
import java.util.List;
import java.util.stream.Stream;
import org.bouncycastle.asn1.ASN1String;
import org.bouncycastle.asn1.x500.RDN;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.asn1.x500.style.BCStyle;
import org.jspecify.annotations.Nullable;

/** The names in a client's certificate. Each is null if it showed none. */
final class Certificates {
    private Certificates() {}

    static @Nullable String subject(List<X509Certificate> chain) {
        return chain.isEmpty() ? null : chain.get(0).getSubjectX500Principal().getName();
    }

    static @Nullable String commonName(List<X509Certificate> chain) {
        RDN[] names = chain.isEmpty()
                ? new RDN[0]
                : X500Name.getInstance(chain.get(0).getSubjectX500Principal().getEncoded())
                        .getRDNs(BCStyle.CN);
        return Stream.of(names)
                .flatMap(name -> Stream.of(name.getTypesAndValues()))
                .filter(pair -> pair.getType().equals(BCStyle.CN))
                .map(pair -> ((ASN1String) pair.getValue()).getString())
                .findFirst()
                .orElse(null);
    }
}
