package dev.nightjar.server.tls;

import dev.nightjar.api.NightjarException;
import io.netty.handler.ssl.ApplicationProtocolConfig;
import io.netty.handler.ssl.JdkSslContext;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslProvider;
import java.io.IOException;
import java.nio.file.Path;
import java.security.cert.X509Certificate;
import java.util.List;
import java.util.function.Supplier;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/** TLS for connections to other servers. Unless told otherwise, it trusts the JVM's authorities and verifies the host's name. */
public final class ClientTls {
    private final SslContextBuilder builder = SslContextBuilder.forClient().sslProvider(SslProvider.JDK);
    private @Nullable Path authorities;
    private List<X509Certificate> pinned = List.of();
    private boolean verifiesName = true;

    /** The default is the JDK, which supports more key types. BoringSSL is faster. */
    public ClientTls library(SslProvider library) {
        builder.sslProvider(library);
        return this;
    }

    public ClientTls authorities(@Nullable Path file) {
        authorities = file;
        return this;
    }

    /** Trusts exactly the certificates in a file, whatever their issuers, names and dates. */
    public ClientTls pin(Path file) {
        pinned = Pem.certificates(file);
        return this;
    }

    public ClientTls verifiesName(boolean verifies) {
        verifiesName = verifies;
        return this;
    }

    /** Presents a client certificate, if one is given. Without a key file, the key is in the certificate's. */
    public ClientTls clientCertificate(@Nullable Path certificate, @Nullable Path key, String keyPassword) {
        if (certificate != null) {
            KeyAndChain own = KeyAndChain.fromPem(certificate, key != null ? key : certificate, keyPassword);
            builder.keyManager(own.key(), own.chain());
        } else if (key != null) {
            throw new NightjarException("there is a key but no certificate");
        }
        return this;
    }

    public ClientTls minVersion(String oldest) {
        builder.protocols(versionsFrom(oldest));
        return this;
    }

    /** Offers these protocols by ALPN. */
    public ClientTls alpn(List<String> protocols) {
        builder.applicationProtocolConfig(new ApplicationProtocolConfig(
                ApplicationProtocolConfig.Protocol.ALPN,
                ApplicationProtocolConfig.SelectorFailureBehavior.NO_ADVERTISE,
                ApplicationProtocolConfig.SelectedListenerFailureBehavior.ACCEPT,
                protocols));
        return this;
    }

    /** Returns the names of TLS "1.2" or "1.3" and of every later version. */
    public static List<String> versionsFrom(String oldest) {
        return oldest.equals("1.2") ? List.of("TLSv1.3", "TLSv1.2") : List.of("TLSv1.3");
    }

    public SslContext build() {
        try {
            return builder.trustManager(new ServerTrust(ClientTrust.trusting(authorities), pinned, verifiesName))
                    .build();
        } catch (IOException e) {
            throw new NightjarException("TLS cannot be set up: " + e.getMessage(), e);
        }
    }

    /** Returns a context for HTTP clients that trusts the authorities in a file, or the JVM's. */
    public static SSLContext trusting(@Nullable Path authorities) {
        return ((JdkSslContext) new ClientTls().authorities(authorities).build()).context();
    }

    /** Like {@link #trusting}. A file is checked now, but the JVM's authorities are loaded only when they are needed. */
    public static Supplier<SSLContext> lazy(@Nullable Path authorities) {
        SSLContext checked = authorities == null ? null : trusting(authorities);
        return () -> checked != null ? checked : trusting(null);
    }
}
