package dev.nightjar.io;

import java.net.SocketAddress;

/** The transport under one connection. Called on the connection's event loop. */
public interface Link {
    /**
     * Copies and sends two ranges of bytes, one after the other.
     *
     * @return 0, or how many bytes are stuck; then the connection is told when the link is writable again
     */
    long send(byte[] head, int headLength, byte[] rest, int restAt, int restLength);

    void setReading(boolean reading);

    /** Closes. With {@code linger}, the other side gets a moment to read what was sent. */
    void close(boolean linger);

    SocketAddress address();
}
