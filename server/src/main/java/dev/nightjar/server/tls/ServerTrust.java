package dev.nightjar.server.tls;

import dev.nightjar.util.CommonName;
import java.net.Socket;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.util.Collection;
import java.util.List;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.X509ExtendedTrustManager;
import org.bouncycastle.asn1.x509.GeneralName;

/** Trusts a server whose certificate is pinned, or was issued by a trusted authority for the server's name. */
final class ServerTrust extends X509ExtendedTrustManager {
    private final X509ExtendedTrustManager authorities;
    private final List<X509Certificate> pinned;
    private final boolean verifiesName;

    /** With pinned certificates, no other is trusted. */
    ServerTrust(X509ExtendedTrustManager authorities, List<X509Certificate> pinned, boolean verifiesName) {
        this.authorities = authorities;
        this.pinned = pinned;
        this.verifiesName = verifiesName;
    }

    @Override
    public void checkServerTrusted(X509Certificate[] chain, String type, SSLEngine engine) throws CertificateException {
        if (leavesNameToJdk(chain[0], engine.getPeerHost())) {
            authorities.checkServerTrusted(chain, type, engine);
        } else {
            checkServerTrusted(chain, type);
        }
    }

    @Override
    public void checkServerTrusted(X509Certificate[] chain, String type, Socket socket) throws CertificateException {
        if (leavesNameToJdk(chain[0], ((SSLSocket) socket).getHandshakeSession().getPeerHost())) {
            authorities.checkServerTrusted(chain, type, socket);
        } else {
            checkServerTrusted(chain, type);
        }
    }

    @Override
    public void checkServerTrusted(X509Certificate[] chain, String type) throws CertificateException {
        if (pinned.isEmpty()) {
            authorities.checkServerTrusted(chain, type);
        } else if (!pinned.contains(chain[0])) {
            throw new CertificateException("its certificate is not the pinned one");
        }
    }

    /** An exact match is accepted here, because the JDK rejects underscores, and an IP address as the common name. */
    private boolean leavesNameToJdk(X509Certificate certificate, String host) throws CertificateException {
        Collection<List<?>> alternatives = certificate.getSubjectAlternativeNames();
        boolean namesHost = alternatives == null
                ? host.equalsIgnoreCase(CommonName.of(List.of(certificate)))
                : alternatives.stream()
                        .anyMatch(name -> name.getFirst().equals(GeneralName.dNSName)
                                && host.equalsIgnoreCase((String) name.get(1)));
        return pinned.isEmpty() && verifiesName && !namesHost;
    }

    @Override
    public void checkClientTrusted(X509Certificate[] chain, String type, SSLEngine engine) throws CertificateException {
        checkClientTrusted(chain, type);
    }

    @Override
    public void checkClientTrusted(X509Certificate[] chain, String type, Socket socket) throws CertificateException {
        checkClientTrusted(chain, type);
    }

    @Override
    public void checkClientTrusted(X509Certificate[] chain, String type) throws CertificateException {
        throw new CertificateException("this trust manager verifies only servers");
    }

    @Override
    public X509Certificate[] getAcceptedIssuers() {
        return authorities.getAcceptedIssuers();
    }
}
