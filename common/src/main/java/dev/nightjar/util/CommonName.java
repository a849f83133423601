package dev.nightjar.util;

import java.security.cert.X509Certificate;
import java.util.List;
import javax.naming.NamingException;
import javax.naming.directory.Attribute;
import javax.naming.ldap.LdapName;
import javax.naming.ldap.Rdn;
import org.jspecify.annotations.Nullable;

/** Finds the common name in a client's certificate. */
public final class CommonName {
    private CommonName() {}

    /** Returns the first common name in the subject of a chain's first certificate, or null if there is none. */
    public static @Nullable String of(List<X509Certificate> chain) {
        try {
            for (Rdn name : new LdapName(
                            chain.isEmpty()
                                    ? ""
                                    : chain.getFirst().getSubjectX500Principal().getName())
                    .getRdns()) {
                Attribute found = name.toAttributes().get("CN");
                if (found != null) {
                    return found.get() instanceof String text ? text : null;
                }
            }
            return null;
        } catch (NamingException e) {
            throw new IllegalArgumentException("the certificate's subject cannot be read", e);
        }
    }
}
