package dev.nightjar.internal.inprocess;

import static java.util.Objects.requireNonNull;

import dev.nightjar.api.ReasonCode;
import dev.nightjar.api.RefusedException;
import dev.nightjar.internal.origin.OwnIds;
import dev.nightjar.internal.session.Access;
import dev.nightjar.internal.session.Connection;
import dev.nightjar.internal.session.Loop;
import dev.nightjar.mqtt.codec.Ack;
import dev.nightjar.mqtt.codec.Bytes;
import dev.nightjar.mqtt.codec.Connect;
import dev.nightjar.mqtt.codec.ConnectRequest;
import dev.nightjar.mqtt.codec.FixedHeader;
import dev.nightjar.mqtt.codec.PacketType;
import dev.nightjar.mqtt.codec.Properties;
import dev.nightjar.mqtt.codec.Property;
import dev.nightjar.mqtt.codec.Reader;
import dev.nightjar.mqtt.codec.Subscribe;
import dev.nightjar.mqtt.codec.Subscription;
import dev.nightjar.mqtt.codec.Version;
import dev.nightjar.mqtt.codec.Writer;
import dev.nightjar.mqtt.io.Link;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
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

        /** Hears that everything that has come so far is handled. */
        default void onCaughtUp() {}

        void onClosed();
    }

    private final Loop loop;
    private final boolean shared;
    private final Executor gathering;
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
    private volatile boolean closed;
    private volatile @Nullable RefusedException failure;

    LocalLink(Loop loop, Executor handlers, Receiver receiver) {
        this(loop, false, Runnable::run, handlers, receiver);
    }

    /** The loop is woken by way of {@code gathering}, so what is sent until that runs goes together. */
    LocalLink(Loop loop, boolean shared, Executor gathering, Executor handlers, Receiver receiver) {
        this.shared = shared;
        this.gathering = gathering;
        this.loop = loop;
        this.handlers = handlers;
        this.receiver = receiver;
    }

    static String randomName() {
        return UUID.randomUUID().toString().substring(24);
    }

    /** Connects with a clean session and no keep-alive. */
    void connect(String name) {
        greet(OwnIds.LOCAL + name + "/" + randomName(), true, new Writer());
    }

    /** Takes up a session that never expires. */
    void resume(String clientId, int window) {
        greet(
                clientId,
                false,
                new Writer()
                        .property(Property.SESSION_EXPIRY)
                        .u32(Connect.FOREVER)
                        .property(Property.RECEIVE_MAXIMUM)
                        .u16(window));
    }

    private void greet(String clientId, boolean clean, Writer properties) {
        send(new ConnectRequest(Version.V5, false, clientId, clean, 0, properties.toBytes(), null, null, null)
                .toPacket());
    }

    /** Subscribes, and ends the connection if that is refused. */
    boolean subscribe(Subscription subscription) {
        int identifier = subscription.options().identifier();
        byte[] properties = identifier == 0
                ? Bytes.NONE
                : new Writer()
                        .property(Property.SUBSCRIPTION_IDENTIFIER)
                        .varint(identifier)
                        .toBytes();
        return send(new Subscribe(1, List.of(subscription)).toPacket(Version.V5, properties));
    }

    void acknowledgeDelivery(int qos, int packetId) {
        if (qos > 0) {
            acknowledge(qos == 1 ? PacketType.PUBACK : PacketType.PUBREC, packetId);
        }
    }

    void acknowledge(int type, int packetId) {
        send(Ack.of(type, packetId, ReasonCode.SUCCESS));
    }

    synchronized void send(int ack) {
        if (!closed) {
            int at = toBroker.reserve(Ack.MOST_BYTES);
            toBroker.truncate(Ack.put(toBroker.data(), at, ack, Version.V5));
            forwardSoon();
        }
    }

    void disconnect() {
        send(PacketType.bare(PacketType.DISCONNECT));
    }

    boolean isClosed() {
        return closed;
    }

    /** Returns why the connection ended. */
    RefusedException failure() {
        return Objects.requireNonNullElseGet(
                failure, () -> new RefusedException(ReasonCode.UNSPECIFIED_ERROR, "the connection ended"));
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
            gathering.execute(() -> loop.post(this::forward));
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
        for (long frame; (frame = FixedHeader.measure(data, at, bytes.size())) != FixedHeader.INCOMPLETE; ) {
            int bodyAt = at + FixedHeader.headerSize(frame);
            int end = bodyAt + FixedHeader.bodySize(frame);
            if (end > bytes.size()) {
                break;
            }
            handlePacket(data[at] & 0xFF, body.over(data, bodyAt, end));
            at = end;
        }
        partial = at == 0 ? bytes : new Writer().bytes(data, at, bytes.size() - at);
        receiver.onCaughtUp();
    }

    /** Keeps back the packets that refuse or end the connection, and notes why. */
    private void handlePacket(int firstByte, Reader body) {
        int type = firstByte >> 4;
        if (type == PacketType.CONNACK || type == PacketType.DISCONNECT) {
            body.skip(type == PacketType.CONNACK ? 1 : 0);
            noteFailure(body.u8(), body, type);
        } else if (type == PacketType.SUBACK && body.data()[body.end() - 1] < 0) {
            body.packetId();
            noteFailure(body.data()[body.end() - 1] & 0xFF, body, type);
            disconnect();
        } else {
            receiver.onPacket(firstByte, body);
        }
    }

    private void noteFailure(int code, Reader body, int type) {
        if (code >= 0x80) {
            String explanation = body.hasMore()
                    ? new Properties().read(body, type, Version.V5).string(Property.REASON_STRING)
                    : null;
            failure = new RefusedException(
                    ReasonCode.of(code), Objects.requireNonNullElse(explanation, "the broker gave no explanation"));
        }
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
    public boolean isShared() {
        return shared;
    }

    /** Must be called on the loop. See {@link Connection#afterBackpressure}. */
    void afterBackpressure(List<byte[]> topics, Runnable task) {
        requireNonNull(connection).afterBackpressure(topics, task);
    }

    @Override
    public SocketAddress address() {
        return ADDRESS;
    }
}
