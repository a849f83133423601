package dev.nightjar.testing;

import dev.nightjar.internal.connection.Acceptor;
import dev.nightjar.internal.connection.ListenerAccess;
import dev.nightjar.internal.loop.EventLoop;
import dev.nightjar.mqtt.io.Link;
import dev.nightjar.mqtt.io.LinkListener;
import java.io.ByteArrayOutputStream;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.ArrayDeque;

/** Both ends of a connection into a {@link Rig}. Like a socket, it holds only so much that has not been read. */
public final class FakeLink implements Link, Pipe {
    private final Rig rig;
    private final EventLoop loop;
    private final ByteArrayOutputStream toClient = new ByteArrayOutputStream();
    private final ArrayDeque<byte[]> toBroker = new ArrayDeque<>();
    private final LinkListener connection;
    private int capacity = Integer.MAX_VALUE;
    private boolean stuck;
    private boolean reading = true;
    private boolean clientClosed;
    private boolean brokerClosed;

    FakeLink(Rig rig, Acceptor acceptor, ListenerAccess access) {
        this.rig = rig;
        loop = acceptor.loop().eventLoop();
        connection = acceptor.accept(this, access);
    }

    /** Makes the link stick once this many bytes are unread. */
    public void holdAtMost(int bytes) {
        capacity = bytes;
    }

    public boolean isReading() {
        return reading;
    }

    @Override
    public void write(byte[] bytes) {
        toBroker.add(bytes.clone());
        loop.execute(this::forward);
        rig.settleUnlessStepping();
    }

    private void forward() {
        if (reading && !toBroker.isEmpty()) {
            byte[] bytes = toBroker.remove();
            connection.onBytes(bytes, bytes.length);
            loop.execute(this::forward);
            return;
        }
        if (clientClosed && toBroker.isEmpty()) {
            connection.onClosed();
        }
    }

    @Override
    public byte[] read(boolean wait) {
        byte[] bytes = toClient.toByteArray();
        toClient.reset();
        if (stuck) {
            stuck = false;
            loop.execute(connection::onWritable);
            rig.settleUnlessStepping();
        }
        if (bytes.length == 0 && !brokerClosed && wait) {
            throw new AssertionError("the broker has sent nothing more, and has not closed");
        }
        return bytes.length == 0 && brokerClosed ? null : bytes;
    }

    @Override
    public void close() {
        clientClosed = true;
        loop.execute(this::forward);
        rig.settleUnlessStepping();
    }

    @Override
    public void write(byte[] data, int at, int length) {
        toClient.write(data, at, length);
    }

    @Override
    public boolean flush() {
        stuck = toClient.size() >= capacity;
        return !stuck;
    }

    @Override
    public void setReading(boolean reading) {
        this.reading = reading;
        loop.execute(this::forward);
    }

    @Override
    public void close(boolean linger) {
        brokerClosed = true;
    }

    @Override
    public int localPort() {
        return 1883;
    }

    @Override
    public SocketAddress address() {
        return InetSocketAddress.createUnresolved("rig", 1);
    }
}
