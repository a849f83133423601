package dev.nightjar.mqtt.io;

import java.net.SocketAddress;
import java.security.cert.X509Certificate;
import java.util.List;
import java.util.Map;

/** The transport under one connection. Called on the connection's event loop. */
public interface Link {
    /** Copies bytes for the next flush. */
    void write(byte[] data, int at, int length);

    /** Sends what was written. Returns false if some is stuck; the connection is then told when it has gone. */
    boolean flush();

    void setReading(boolean reading);

    /** Closes. With {@code linger}, the other side gets a moment to read what was sent. */
    void close(boolean linger);

    SocketAddress address();

    /** Returns the port at this end. */
    int localPort();

    /** Tells whether the address is a proxy's, until {@link LinkListener#onProxyHeader()} says that the client's is known. */
    default boolean isProxied() {
        return false;
    }

    /** Returns the certificates that the other side showed and TLS verified. */
    default List<X509Certificate> certificates() {
        return List.of();
    }

    /** Returns the parameters of a WebSocket's URL, once, since they may be secret. */
    default Map<String, List<String>> takeQuery() {
        return Map.of();
    }
}
