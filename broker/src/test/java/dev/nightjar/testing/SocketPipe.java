package dev.nightjar.testing;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.util.Arrays;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** A real connection to a broker on loopback. */
public final class SocketPipe implements Pipe {
    private static final int PATIENCE_MILLIS = 30_000;

    /** The garbage collector would close a socket that a test has let go of, and so end its session at any moment. */
    private static final Set<Socket> OPEN = ConcurrentHashMap.newKeySet();

    private final Socket socket;
    private final byte[] buffer = new byte[64 << 10];

    public SocketPipe(int port) {
        this(open(port));
    }

    public SocketPipe(Socket socket) {
        this.socket = socket;
        OPEN.add(socket);
    }

    private static Socket open(int port) {
        try {
            var socket = new Socket(InetAddress.getLoopbackAddress(), port);
            socket.setTcpNoDelay(true);
            socket.setSoTimeout(PATIENCE_MILLIS);
            return socket;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void write(byte[] bytes) {
        try {
            socket.getOutputStream().write(bytes);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public byte[] read(boolean wait) {
        try {
            int count = wait || socket.getInputStream().available() > 0
                    ? socket.getInputStream().read(buffer)
                    : 0;
            return count < 0 ? null : Arrays.copyOf(buffer, count);
        } catch (SocketTimeoutException e) {
            throw new AssertionError("the broker sent nothing for " + PATIENCE_MILLIS + " ms", e);
        } catch (IOException e) {
            return null;
        }
    }

    @Override
    public void close() {
        try {
            OPEN.remove(socket);
            socket.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
