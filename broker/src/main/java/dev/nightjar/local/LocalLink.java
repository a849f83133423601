package dev.nightjar.local;

import static java.util.Objects.requireNonNull;

import dev.nightjar.api.ReasonCode;
import dev.nightjar.api.RefusedException;
import dev.nightjar.io.Link;
import dev.nightjar.session.Access;
import dev.nightjar.session.Connection;
import dev.nightjar.session.Loop;
import dev.nightjar.wire.Bytes;
import dev.nightjar.wire.Frame;
import dev.nightjar.wire.Greeting;
import dev.nightjar.wire.PacketType;
import dev.nightjar.wire.Properties;
import dev.nightjar.wire.Property;
import dev.nightjar.wire.Reader;
import dev.nightjar.wire.Version;
import dev.nightjar.wire.Writer;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** A connection inside the process. What the broker sends is handled on another thread, one packet at a time. */
final class LocalLink implements Link {
    private static final SocketAddress ADDRESS = InetSocketAddress.createUnresolved("in-process", 0);
    private static final int INBOUND_BYTES = 256 << 10;
    private static final int OUTBOUND_BYTES = 1 << 20;

    /** The client's side. */
    interface Receiver {
        void onPacket(int firstByte, Reader body);

        void onClosed();
    }

    private final Loop loop;
    private final Executor handlers;
    private final Receiver receiver;
    private @Nullable Connection connection;
    /** The start of a packet whose end has not been sent yet. Only the handling thread uses it. */
    private Writer partial = new Writer();

    // Guarded by this.
    private Writer toBroker = new Writer();
    private Writer fromBroker = new Writer();
    private boolean forwarding;
    private boolean handling;
    private boolean reading = true;
    private boolean stuck;
    private boolean closed;

    LocalLink(Loop loop, Executor handlers, Receiver receiver) {
        this.loop = loop;
        this.handlers = handlers;
        this.receiver = receiver;
    }

    /** Connects with a clean session, an assigned client id and no keep-alive. */
    void connect() {
        send(new Greeting(Version.V5, false, "", true, 0, Bytes.NONE, null, null, null).toPacket());
    }

    /** Sends packets to the broker, and tells whether the link was still open. */
    synchronized boolean send(byte[] packets) {
        if (!closed) {
            toBroker.bytes(packets);
            forwardSoon();
        }
        return !closed;
    }

    /** Waits while much that was written has not been read by the broker. */
    synchronized void awaitRoom() throws InterruptedException {
        while (toBroker.size() >= OUTBOUND_BYTES && !closed) {
            wait();
        }
    }

    private synchronized void forwardSoon() {
        if (!forwarding && reading && toBroker.size() > 0) {
            forwarding = true;
            loop.post(this::forward);
        }
    }

    private void forward() {
        Writer bytes;
        synchronized (this) {
            bytes = toBroker;
            toBroker = new Writer();
            forwarding = false;
            notifyAll();
        }
        if (connection == null) {
            connection = loop.open(this, Access.forProgram());
        }
        connection.onBytes(bytes.data(), bytes.size());
    }

    @Override
    public synchronized void write(byte[] data, int at, int length) {
        fromBroker.bytes(data, at, length);
    }

    @Override
    public synchronized boolean flush() {
        handleSoon();
        stuck = fromBroker.size() >= INBOUND_BYTES;
        return !stuck;
    }

    private synchronized void handleSoon() {
        if (!handling) {
            handling = true;
            handlers.execute(this::handle);
        }
    }

    private void handle() {
        for (Writer bytes; (bytes = takeFromBroker()) != null; ) {
            if (bytes.size() == 0) {
                receiver.onClosed();
                return;
            }
            handlePackets(partial.size() == 0 ? bytes : partial.bytes(bytes));
        }
    }

    /** Returns what has come, no bytes once the link is closed, or null if there is nothing to do. */
    private synchronized @Nullable Writer takeFromBroker() {
        if (fromBroker.size() == 0 && !closed) {
            handling = false;
            return null;
        }
        if (stuck) {
            stuck = false;
            loop.post(() -> requireNonNull(connection).onWritable());
        }
        Writer bytes = fromBroker;
        fromBroker = new Writer();
        return bytes;
    }

    private void handlePackets(Writer bytes) {
        byte[] data = bytes.data();
        var body = new Reader();
        int at = 0;
        for (long frame; (frame = Frame.measure(data, at, bytes.size())) != Frame.INCOMPLETE; ) {
            int bodyAt = at + Frame.headerSize(frame);
            int end = bodyAt + Frame.bodySize(frame);
            if (end > bytes.size()) {
                break;
            }
            receiver.onPacket(data[at] & 0xFF, body.over(data, bodyAt, end));
            at = end;
        }
        partial = at == 0 ? bytes : new Writer().bytes(data, at, bytes.size() - at);
    }

    @Override
    public synchronized void setReading(boolean reading) {
        this.reading = reading;
        forwardSoon();
    }

    @Override
    public synchronized void close(boolean linger) {
        closed = true;
        notifyAll();
        handleSoon();
    }

    @Override
    public SocketAddress address() {
        return ADDRESS;
    }

    /** Reads why the broker refused a connection, a publish or a subscription, or ended the connection. */
    static RefusedException refusal(int reasonCode, Reader body, int packetType) {
        String explanation = body.hasMore()
                ? new Properties().read(body, packetType, Version.V5).string(Property.REASON_STRING)
                : null;
        return new RefusedException(
                ReasonCode.of(reasonCode), explanation != null ? explanation : "the broker gave no explanation");
    }

    /** Returns why the connection ends, if this packet says that it does. */
    static @Nullable RefusedException farewell(int type, Reader body) {
        if (type == PacketType.CONNACK) {
            body.skip(1);
        }
        int code = type == PacketType.CONNACK || type == PacketType.DISCONNECT ? body.u8() : 0;
        return code < 0x80 ? null : refusal(code, body, type);
    }
}
