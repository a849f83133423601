package dev.nightjar.internal.network;

import io.netty.handler.ssl.ClientAuth;
import io.netty.handler.ssl.IdentityCipherSuiteFilter;
import io.netty.handler.ssl.JdkSslContext;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslHandler;
import javax.net.ssl.SSLContext;

/** Settings that accepted and outgoing TLS connections share. */
public final class Tls {
    private static final long CLOSE_NOTIFY_MILLIS = 1000;

    private Tls() {}

    /** Lets Netty use a context of the JDK. */
    public static SslContext adapt(SSLContext context, boolean forClient, ClientAuth clientAuth) {
        return new JdkSslContext(
                context, forClient, null, IdentityCipherSuiteFilter.INSTANCE, null, clientAuth, null, false);
    }

    static SslHandler withTimeouts(SslHandler tls) {
        tls.setHandshakeTimeoutMillis(0); // The time-out for connecting covers it.
        tls.setCloseNotifyFlushTimeoutMillis(CLOSE_NOTIFY_MILLIS);
        return tls;
    }
}
