package dev.nightjar.testing;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Semaphore;

/** A TCP proxy on loopback that a test can cut and mend. */
public final class Cable implements AutoCloseable {
    private final ServerSocket entrance = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
    private final List<Socket> sockets = new ArrayList<>();
    private final Semaphore carried = new Semaphore(0);
    private int target;

    /** Starts cut. */
    public Cable() throws IOException {
        background(() -> {
            while (!entrance.isClosed()) {
                join(entrance.accept());
            }
            return null;
        });
    }

    public int port() {
        return entrance.getLocalPort();
    }

    public String address() {
        return "127.0.0.1:" + port();
    }

    public synchronized void leadTo(int port) {
        target = port;
    }

    public synchronized void cut() throws IOException {
        target = 0;
        carried.drainPermits();
        for (Socket socket : sockets) {
            socket.close();
        }
        sockets.clear();
    }

    /** Waits until so many bytes have passed since the last cut. */
    public void awaitBytes(int count) throws InterruptedException {
        carried.acquire(count);
    }

    private synchronized void join(Socket near) throws IOException {
        try {
            if (target != 0) {
                var far = new Socket(InetAddress.getLoopbackAddress(), target);
                sockets.addAll(List.of(near, far));
                background(() -> copy(near, far));
                background(() -> copy(far, near));
                return;
            }
        } catch (SocketException ignored) {
            // The broker is down, which the other side must notice too.
        }
        near.close();
    }

    private Socket copy(Socket from, Socket to) throws IOException {
        try (from;
                to) {
            to.setTcpNoDelay(true);
            byte[] piece = new byte[512];
            for (int length = 0; length >= 0; length = from.getInputStream().read(piece)) {
                to.getOutputStream().write(piece, 0, length);
                carried.release(length);
            }
            return from;
        }
    }

    /** A closed socket ends the task with an exception that nobody needs. */
    private static void background(Callable<?> task) {
        var thread = new Thread(new FutureTask<>(task), "cable");
        thread.setDaemon(true);
        thread.start();
    }

    @Override
    public void close() throws IOException {
        entrance.close();
        cut();
    }
}
