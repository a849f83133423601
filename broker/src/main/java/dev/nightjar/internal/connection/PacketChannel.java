package dev.nightjar.internal.connection;

import static java.util.Objects.requireNonNull;

import dev.nightjar.api.Limit;
import dev.nightjar.api.ReasonCode;
import dev.nightjar.internal.loop.ClientEndpoint;
import dev.nightjar.internal.loop.Connection;
import dev.nightjar.internal.loop.Ending;
import dev.nightjar.internal.loop.EventLoop;
import dev.nightjar.internal.session.BrokerLoop;
import dev.nightjar.internal.session.SessionClient;
import dev.nightjar.mqtt.codec.Ack;
import dev.nightjar.mqtt.codec.PacketType;
import dev.nightjar.mqtt.codec.ProtocolViolation;
import dev.nightjar.mqtt.codec.Reader;
import dev.nightjar.mqtt.io.Link;
import dev.nightjar.mqtt.io.LinkListener;
import dev.nightjar.mqtt.io.PacketInput;
import dev.nightjar.mqtt.io.PacketOutput;
import dev.nightjar.util.Text;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Carries a {@link Connection} over a stream of bytes. It frames packets for its handler, stops reading when they pile up, and keeps the time-outs. */
public final class PacketChannel implements ClientEndpoint, LinkListener, PacketInput.Listener, PacketOutput.Owner {
    private final BrokerLoop brokerLoop;
    private final EventLoop loop;
    private final Link link;
    private final Reader reader;
    private final PacketInput input;
    private final PacketOutput output;
    private final Connection connection;
    private @Nullable PacketHandler handler;
    private @Nullable String clientId;
    private EventLoop.@Nullable Timer timeout;
    private boolean reading = true;
    private boolean silent = true;
    private boolean outOfRoom;
    private boolean closed;
    private long linkBytes;
    private long readAtMillis;
    private long wroteAtMillis;

    /** The reader may be shared with the loop's other channels. */
    public PacketChannel(BrokerLoop brokerLoop, Link link, Reader reader, int packetLimit) {
        this.brokerLoop = brokerLoop;
        this.link = link;
        this.reader = reader;
        loop = brokerLoop.eventLoop();
        input = new PacketInput(brokerLoop.buffers(), this, packetLimit);
        output = new PacketOutput(link, brokerLoop.buffers(), this);
        connection = brokerLoop.connections().open(this);
        readAtMillis = loop.steadyMillis();
    }

    /** Sets the first handler, and starts the time-out for connecting. */
    public void start(PacketHandler first) {
        handler = first;
        awaitConnect();
        if (brokerLoop.connections().isStopping()) {
            connection.end(Ending.SHUTDOWN);
        }
    }

    void setHandler(PacketHandler next) {
        handler = next;
    }

    private PacketHandler handler() {
        return requireNonNull(handler);
    }

    public Connection connection() {
        return connection;
    }

    public PacketOutput output() {
        return output;
    }

    public Link link() {
        return link;
    }

    void setClientId(String id) {
        clientId = id;
    }

    void requireShortestLengths() {
        input.requireShortestLengths();
    }

    /** Tells whether packets have arrived that wait for the connection to be resumed. */
    public boolean hasWaitingPackets() {
        return input.hasWaitingPackets();
    }

    public SessionClient.Traffic traffic() {
        return new SessionClient.Traffic(
                input.receivedPackets(), input.receivedBytes(), output.sentPackets(), output.sentBytes());
    }

    void awaitConnect() {
        long seconds = brokerLoop.settings().limit(Limit.CONNECT_TIMEOUT_SECONDS);
        endAfter(
                1000 * seconds,
                () -> Ending.byBroker(
                        ReasonCode.NOT_AUTHORIZED, "it did not connect and authenticate within " + seconds + " s"));
    }

    /** Replaces the time-out. */
    void endAfter(long millis, Supplier<Ending> why) {
        cancelTimeout();
        timeout = loop.schedule(millis, () -> connection.end(why.get()));
    }

    public void cancelTimeout() {
        loop.cancel(timeout);
    }

    /** Closes after one and a half intervals of silence [MQTT-3.1.2-22]. An interval of 0 turns that off. */
    public void startKeepAlive(int seconds) {
        readAtMillis = loop.steadyMillis();
        if (seconds > 0) {
            checkKeepAlive(1500L * seconds);
        }
    }

    private void checkKeepAlive(long limitMillis) {
        if (input.isFull()) {
            readAtMillis = loop.steadyMillis(); // The client is not to blame while the broker does not read.
        }
        long silentMillis = loop.steadyMillis() - readAtMillis;
        if (silentMillis >= limitMillis) {
            connection.end(
                    Ending.byBroker(ReasonCode.KEEP_ALIVE_TIMEOUT, "nothing came from it for " + limitMillis + " ms"));
        } else {
            timeout = loop.schedule(limitMillis - silentMillis, () -> checkKeepAlive(limitMillis));
        }
    }

    /**
     * For a peer that would take a refusal for success or drop the message: ends the connection if the store had no room, so that the
     * peer keeps the message. Tells whether this acknowledgement must be left out, as all later ones must be then.
     */
    public boolean endsInsteadOfRefusing(int ack) {
        outOfRoom |= Ack.reasonCode(ack) == ReasonCode.QUOTA_EXCEEDED.code();
        if (outOfRoom) {
            connection.end(Ending.byBroker(ReasonCode.QUOTA_EXCEEDED, "there is no room to store the message"));
        }
        return outOfRoom;
    }

    @Override
    public void onBytes(byte[] data, int length) {
        loop.beginTurn();
        readAtMillis = loop.steadyMillis();
        try {
            if (silent && length > 0) {
                silent = false;
                handler().onFirstByte(data[0] & 0xFF);
            }
            input.accept(data, length);
        } catch (RuntimeException | Error e) {
            connection.fail(e);
        }
        updateReading();
        brokerLoop.afterRequests();
    }

    @Override
    public boolean onPacket(int firstByte, byte[] data, int bodyAt, int end) {
        return handler().onPacket(firstByte, reader.over(data, bodyAt, end));
    }

    @Override
    public boolean mayOvertake(int type) {
        return handler().isEstablished()
                && (type == PacketType.PUBACK
                        || type == PacketType.PUBREC
                        || type == PacketType.PUBCOMP
                        || type == PacketType.PINGREQ
                        || type == PacketType.PINGRESP);
    }

    @Override
    public void onEnd(@Nullable ProtocolViolation violation) {
        connection.end(violation == null ? Ending.LOST : Ending.of(violation));
    }

    @Override
    public void onWritable() {
        if (!closed) {
            loop.beginTurn();
            wroteAtMillis = loop.steadyMillis();
            output.onWritable();
            connection.markBusy();
        }
    }

    @Override
    public void onClosed() {
        if (!connection.isEnding()) {
            loop.beginTurn();
            input.end();
        }
    }

    @Override
    public void onBroken(String explanation) {
        loop.beginTurn();
        connection.end(Ending.byBroker(ReasonCode.PROTOCOL_ERROR, explanation));
    }

    @Override
    public void onProxyHeader() {
        loop.beginTurn();
        connection.guarded(handler()::onProxyHeader);
    }

    @Override
    public void onLinkHolds(long bytes) {
        if (!closed && bytes != linkBytes) {
            loop.beginTurn();
            readAtMillis = loop.steadyMillis();
            setLinkBytes(bytes);
            brokerLoop.connections().reclaimMemory();
        }
    }

    private void setLinkBytes(long bytes) {
        brokerLoop.buffers().memory().add(bytes - linkBytes);
        linkBytes = bytes;
    }

    @Override
    public void gathering(int bufferBytes) {
        wroteAtMillis = loop.steadyMillis();
        brokerLoop.connections().onOutputGathered(bufferBytes);
        connection.markBusy();
    }

    @Override
    public void pause() {
        input.pause();
    }

    @Override
    public void resume() {
        readAtMillis = reading ? readAtMillis : loop.steadyMillis();
        input.resume();
    }

    @Override
    public void finishRequests() {
        if (handler().isEstablished()) {
            input.finish();
        }
    }

    @Override
    public void acknowledge(int ack) {
        handler().acknowledge(ack);
    }

    @Override
    public void flush() {
        output.flush();
    }

    @Override
    public void endTurn() {
        output.flush();
        updateReading();
    }

    private void updateReading() {
        boolean wanted = connection.isEnding()
                || !(input.isFull() || output.isFull() || connection.replies().isFull());
        if (wanted != reading && !closed) {
            reading = wanted;
            link.setReading(wanted);
        }
    }

    @Override
    public void onEnding(Ending why) {
        cancelTimeout();
        input.stop();
        handler().onEnding(why);
    }

    @Override
    public void onClosed(Ending why, boolean linger) {
        closed = true;
        if (why.byBroker()) {
            handler().sendLastPacket(why);
        }
        output.close();
        link.close(why.byBroker() && linger);
        setLinkBytes(0);
        handler().onClosed(why);
    }

    @Override
    public boolean isSilent() {
        return silent;
    }

    @Override
    public long heldBytes() {
        return linkBytes + input.heldBytes() + output.heldBytes() + handler().heldBytes();
    }

    @Override
    public long activeAtMillis() {
        return Math.max(readAtMillis, wroteAtMillis);
    }

    @Override
    public void reviewAccess() {
        handler().reviewAccess();
    }

    @Override
    public void onRegistryChanged() {
        handler().onRegistryChanged();
    }

    @Override
    public String describe() {
        return (clientId == null ? "a client" : "client " + Text.quote(clientId)) + " at " + link.address();
    }
}
