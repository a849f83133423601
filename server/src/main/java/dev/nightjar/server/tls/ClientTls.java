package dev.nightjar.server.tls;

import dev.nightjar.api.NightjarException;
import io.netty.handler.ssl.JdkSslContext;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslProvider;
import java.nio.file.Path;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/** TLS for connections to other brokers. The JDK's takes more kinds of key than BoringSSL, which is faster. */
public final class ClientTls {
    private ClientTls() {}

    /** Trusts the given authorities or else the JVM's. Without a key file, the key is in the certificate's. */
    public static SslContext of(
            SslProvider library,
            @Nullable Path authorities,
            @Nullable Path certificate,
            @Nullable Path key,
            String keyPassword) {
        var builder = SslContextBuilder.forClient().sslProvider(library);
        if (authorities != null) {
            builder.trustManager(Pem.certificates(authorities));
        }
        if (certificate != null) {
            KeyAndChain own = KeyAndChain.fromPem(certificate, key != null ? key : certificate, keyPassword);
            builder.keyManager(own.key(), own.chain());
        } else if (key != null) {
            throw new NightjarException("there is a key but no certificate");
        }
        try {
            return builder.build();
        } catch (SSLException e) {
            throw new NightjarException("TLS cannot be set up: " + e.getMessage(), e);
        }
    }

    /** Returns the same for the JDK's HTTP client. */
    public static SSLContext trusting(Path authorities) {
        return ((JdkSslContext) of(SslProvider.JDK, authorities, null, null, "")).context();
    }
}
