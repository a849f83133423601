package dev.nightjar.internal.session;

import static java.util.Objects.requireNonNull;

import dev.nightjar.admin.ConnectionInfo;
import dev.nightjar.admin.QueuedMessage;
import dev.nightjar.api.Client;
import dev.nightjar.api.Limit;
import dev.nightjar.api.ReasonCode;
import dev.nightjar.internal.state.Command;
import dev.nightjar.internal.state.Effect;
import dev.nightjar.mqtt.codec.Connect;
import dev.nightjar.mqtt.codec.PacketType;
import dev.nightjar.mqtt.codec.ProtocolViolation;
import dev.nightjar.mqtt.codec.ReplyEncoder;
import dev.nightjar.mqtt.codec.Version;
import dev.nightjar.mqtt.io.Link;
import dev.nightjar.mqtt.io.LinkListener;
import dev.nightjar.mqtt.io.PacketInput;
import dev.nightjar.mqtt.io.PacketOutput;
import dev.nightjar.util.Text;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One network connection from its first byte to its close. Its link calls it on its loop's thread. */
public final class Connection implements LinkListener, PacketInput.Listener, PacketOutput.Owner {
    private static final Logger LOG = LoggerFactory.getLogger(Connection.class);
    private static final long STUCK_BYTES = 1024;
    private static final long STUCK_MILLIS = 500;

    /** Among connections that are quiet for less than about this long, size alone decides which gives memory back. */
    private static final long BUSY_MILLIS = 10;

    final Loop loop;
    final long id;
    final Link link;
    final Access access;
    /** The bridge that dialled this connection, if one did. */
    final @Nullable Bridging bridging;

    final PacketInput input;
    final PacketOutput output;
    final Replies replies;
    /** What the client can receive. Until its CONNECT says otherwise, it is taken for the version that explains least. */
    ReplyEncoder peer = ReplyEncoder.of(Version.V3_1_1);

    @Nullable
    String clientId;

    private Phase phase;
    private @Nullable Session session;
    private @Nullable Ending ending;
    private boolean closed;
    private boolean busy;
    private boolean reading = true;
    private boolean finishing;
    private boolean heardAnything;
    private final Admission admission;
    private long linkBytes;
    private @Nullable Signal awaited;

    private Timers.@Nullable Timer timer;
    private long heardAtMillis;
    private long wroteAtMillis;

    Connection(Loop loop, long id, Link link, Access access, @Nullable Bridging bridging) {
        this.bridging = bridging;
        heardAnything = bridging != null;
        this.loop = loop;
        this.id = id;
        this.link = link;
        this.access = access;
        input = new PacketInput(loop.buffers, this, bridging != null ? Connect.LARGEST_PACKET : loop.packetLimit);
        output = new PacketOutput(link, loop.buffers, this);
        replies = new Replies(this);
        admission = new Admission(access, loop.engine);
        phase = bridging == null ? new Handshake(this) : new BridgeHandshake(this, bridging);
        heardAtMillis = loop.steadyMillis;
        loop.engine.connectionCount.incrementAndGet();
        loop.buffers.traffic.sockets += access.inProcess() ? 0 : 1;
        awaitLogin();
    }

    @Override
    public void onBytes(byte[] data, int length) {
        loop.beginTurn();
        heardAtMillis = loop.steadyMillis;
        try {
            if (!heardAnything && length > 0 && (data[0] & 0xFF) != PacketType.firstByte(PacketType.CONNECT)) {
                throw ProtocolViolation.protocolError("its first byte is 0x%02X, which does not begin a CONNECT"
                        .formatted(data[0])); // [MQTT-3.1.0-1]
            }
            heardAnything |= length > 0;
            input.accept(data, length);
        } catch (RuntimeException | Error e) {
            fail(e);
        }
        updateReading();
        loop.afterRead();
    }

    @Override
    public void onWritable() {
        if (!closed) {
            loop.beginTurn();
            wroteAtMillis = loop.steadyMillis;
            output.onWritable();
            markBusy();
        }
    }

    @Override
    public void onClosed() {
        if (ending == null) {
            loop.beginTurn();
            input.end();
        }
    }

    @Override
    public void onBroken(String explanation) {
        loop.beginTurn();
        end(Ending.byBroker(ReasonCode.PROTOCOL_ERROR, explanation));
    }

    @Override
    public void onLinkHolds(long bytes) {
        if (!closed && bytes != linkBytes) {
            loop.beginTurn();
            heardAtMillis = loop.steadyMillis;
            loop.memory.add(bytes - linkBytes);
            linkBytes = bytes;
            loop.relieveMemory();
        }
    }

    @Override
    public boolean onPacket(int firstByte, byte[] data, int bodyAt, int end) {
        return phase.onPacket(firstByte, loop.reader.over(data, bodyAt, end));
    }

    @Override
    public boolean mayOvertake(int type) {
        return session != null
                && (type == PacketType.PUBACK
                        || type == PacketType.PUBREC
                        || type == PacketType.PUBCOMP
                        || type == PacketType.PINGREQ
                        || type == PacketType.PINGRESP);
    }

    @Override
    public void onEnd(@Nullable ProtocolViolation violation) {
        end(violation == null ? Ending.LOST : Ending.of(violation));
    }

    void onEffect(Effect.OnConnection effect) {
        try {
            if (effect instanceof Effect.Answer answer) {
                replies.answered(answer);
                markBusy();
            } else if (effect instanceof Effect.Disconnect evict) {
                evict(Ending.byBroker(evict.reason(), evict.explanation()));
            } else if (effect instanceof Effect.SessionLost) {
                abort(Ending.DROPPED);
            } else if (session != null && ending == null) {
                session.outbox.onQueueEffect(effect);
            }
        } catch (RuntimeException | Error e) {
            fail(e);
        }
    }

    /** Runs a step on this connection's behalf, so that whatever goes wrong ends only this connection. */
    void guarded(Runnable step) {
        try {
            if (ending == null) {
                step.run();
                markBusy();
            }
        } catch (RuntimeException | Error e) {
            fail(e);
        }
    }

    private void fail(Throwable cause) {
        if (cause instanceof ProtocolViolation violation) {
            end(Ending.of(violation));
        } else {
            LOG.error("Unexpected failure on the connection of {}", name(), cause);
            abort(Ending.FAILURE);
        }
    }

    /** Writes a control packet that cannot be shortened, or ends the connection if the client could not take it. */
    void send(byte[] packet) {
        if (packet.length > peer.maximumPacketSize()) {
            end(Ending.byBroker(ReasonCode.PACKET_TOO_LARGE, "a reply would exceed the client's maximum packet size"));
        } else {
            output.packet(packet);
        }
    }

    @Override
    public void onProxyHeader() {
        loop.beginTurn();
        countSocket();
    }

    /** Counts the socket against its address's limit before it has sent anything. */
    void countSocket() {
        guarded(() -> {
            if (!admission.countSocket(link.address())) {
                loop.timers.cancel(timer);
                timer = loop.timers.at(
                        loop.steadyMillis + Admission.SURPLUS_MILLIS,
                        () -> end(Ending.of(access.quotas().tooManyFromAddress())));
            }
        });
    }

    /** Counts the client against the limits of its listener and of the broker, or throws. */
    void admit() {
        if (admission.admit(link.address(), loop.steadyMillis)) {
            loop.timers.cancel(timer);
            awaitLogin();
        }
    }

    private void awaitLogin() {
        long seconds = loop.engine.settings.limit(Limit.CONNECT_TIMEOUT_SECONDS);
        timer = loop.timers.at(
                loop.steadyMillis + 1000 * seconds,
                () -> end(Ending.byBroker(
                        ReasonCode.NOT_AUTHORIZED, "it did not connect and authenticate within " + seconds + " s")));
    }

    void reviewAccess() {
        if (session != null) {
            guarded(session.credentials::review);
        }
    }

    /** Ends the connection, unless its client has authenticated again meanwhile. */
    void revoke(Client client) {
        if (session != null && session.permissions.client().equals(client)) {
            end(Ending.REVOKED);
        }
    }

    /** Stops the time-out for connecting: the client has done its part. */
    void authenticated() {
        loop.timers.cancel(timer);
    }

    void begin(Session opened, int keepAliveSeconds) {
        session = opened;
        phase = opened;
        heardAtMillis = loop.steadyMillis;
        if (keepAliveSeconds > 0) {
            checkKeepAlive(1500L * keepAliveSeconds);
        }
    }

    /** Closes after one and a half intervals of silence [MQTT-3.1.2-22], not counting time in which it was not read. */
    private void checkKeepAlive(long limitMillis) {
        if (input.isFull()) {
            heardAtMillis = loop.steadyMillis;
        }
        if (loop.steadyMillis - heardAtMillis >= limitMillis) {
            end(Ending.byBroker(ReasonCode.KEEP_ALIVE_TIMEOUT, "nothing came from it for " + limitMillis + " ms"));
        } else {
            timer = loop.timers.at(heardAtMillis + limitMillis, () -> checkKeepAlive(limitMillis));
        }
    }

    /** Pauses the client's requests until the signal fires. Returns false if the connection must finish instead. */
    boolean waitFor(Signal signal) {
        if (!finishing && awaited != signal) {
            awaited = signal;
            input.pause();
            signal.then(() -> loop.post(() -> guarded(() -> {
                awaited = awaited == signal ? null : awaited;
                heardAtMillis = reading ? heardAtMillis : loop.steadyMillis;
                input.resume();
            })));
        }
        return !finishing;
    }

    void pauseFor(long millis) {
        var over = new Signal();
        loop.timers.at(loop.steadyMillis + millis, over::fire);
        waitFor(over);
    }

    /** Runs a task once the subscribers of some topics are not all behind. That paces the callers of a shared link one by one. */
    public void afterBackpressure(List<byte[]> topics, Runnable task) {
        if (session == null) {
            task.run();
        } else {
            loop.backpressure.afterWaiting(topics, session.origin.clientId(), task);
        }
    }

    /** Tells whether the packet in hand must wait for a gate to open, and if so pauses. */
    boolean waitsAt(Gate gate) {
        Signal opening = gate.opening();
        return opening != null && waitFor(opening);
    }

    @Override
    public void gathering(int bufferBytes) {
        wroteAtMillis = loop.steadyMillis;
        loop.gathering(bufferBytes);
        markBusy();
    }

    void markBusy() {
        if (!busy) {
            busy = true;
            loop.markBusy(this);
        }
    }

    void endTurn() {
        if (session != null) {
            guarded(session.outbox::endTurn);
        }
        busy = false;
        output.flush();
        updateReading();
    }

    private void updateReading() {
        boolean wanted = ending != null || !(input.isFull() || output.isFull() || replies.isFull());
        if (wanted != reading && !closed) {
            reading = wanted;
            link.setReading(wanted);
        }
    }

    long heldBytes() {
        return closed
                ? 0
                : linkBytes
                        + input.heldBytes()
                        + output.heldBytes()
                        + (session == null || ending != null ? 0 : session.heldBytes());
    }

    /** Asks the state machine for the session, and ends the connection if it is denied. */
    void claim(Command.OpenSession claim, int bytes, Consumer<Effect.SessionOpened> onGranted) {
        replies.submit(claim, bytes, answer -> {
            if (answer instanceof Effect.SessionRefused denied) {
                end(Ending.byBroker(denied.reason(), denied.explanation()));
            } else if (answer instanceof Effect.SessionOpened granted && !isEnding()) {
                onGranted.accept(granted);
            }
        });
    }

    Optional<ConnectionInfo> describe() {
        return Optional.ofNullable(session)
                .map(open -> new ConnectionInfo(
                        open.inbound.messages(),
                        input.receivedPackets(),
                        input.receivedBytes(),
                        output.sentMessages(),
                        output.sentPackets(),
                        output.sentBytes(),
                        open.outbox.inFlight(),
                        open.inbound.awaitingRelease(),
                        open.outbox.backlogSize(),
                        open.outbox.sentUpTo()));
    }

    List<QueuedMessage> backlog(long from) {
        return session == null ? List.of() : session.outbox.listBacklog(from);
    }

    /** Returns the memory that it holds, weighted by the time since it last sent or took any bytes. */
    long weightedHeldBytes() {
        return heldBytes() * (BUSY_MILLIS + Math.min(quietMillis(), STUCK_MILLIS));
    }

    private long quietMillis() {
        return loop.steadyMillis - Math.max(heardAtMillis, wroteAtMillis);
    }

    boolean isStuck() {
        // An idle client may hold a few bytes of a ping or an acknowledgement at any moment.
        return heldBytes() >= STUCK_BYTES
                && (quietMillis() >= STUCK_MILLIS || (session != null && session.outbox.isStalled()));
    }

    /** Drops what may be dropped, and ends the connection if that is not most of what it holds. */
    void giveMemoryBack() {
        long before = heldBytes();
        if (session != null && ending == null) {
            session.outbox.shed();
        }
        if (heldBytes() > before / 2) {
            end(Ending.byBroker(
                    ReasonCode.QUOTA_EXCEEDED, "the broker is short of memory, and holds " + before + " bytes for it"));
            close(false);
        }
    }

    /** Ends the connection after handling the packets that it has already read. */
    void evict(Ending why) {
        finishing = true;
        if (session != null) {
            guarded(input::finish);
        }
        end(why);
    }

    /** Ends the connection without the replies that wait for the commit log. One that has sent nothing is owed none. */
    void abort(Ending why) {
        if (heardAnything) {
            end(why);
            close(true);
        }
    }

    /** Stops reading and delivering at once. The link closes when the replies owed have gone out and the session is left. */
    void end(Ending why) {
        if (ending != null) {
            return;
        }
        ending = why;
        log(why);
        loop.timers.cancel(timer);
        input.stop();
        Command.CloseSession leave = phase.leave(why);
        if (leave == null) {
            close(true);
        } else {
            replies.submit(leave, 0, answer -> close(true));
        }
    }

    boolean isEnding() {
        return ending != null;
    }

    private void close(boolean mayLinger) {
        if (closed) {
            return;
        }
        closed = true;
        Ending why = requireNonNull(ending);
        boolean byBroker = why.kind() == Ending.Kind.BY_BROKER;
        if (byBroker) {
            output.packet(phase.farewell(why));
        }
        output.close();
        link.close(byBroker && mayLinger);
        loop.closed(this);
        loop.memory.add(-linkBytes);
        admission.leave(link.address());
        loop.engine.connectionCount.decrementAndGet();
        if (bridging != null) {
            bridging.ended(why);
        }
    }

    private void log(Ending why) {
        if (bridging != null
                || why.kind() == Ending.Kind.BY_CLIENT
                || why.reason() == ReasonCode.SERVER_SHUTTING_DOWN) {
            if (LOG.isDebugEnabled()) {
                LOG.debug("{} left: {}", name(), why.cause());
            }
        } else {
            boolean routine =
                    why.reason() == ReasonCode.SESSION_TAKEN_OVER || why.reason() == ReasonCode.KEEP_ALIVE_TIMEOUT;
            (routine ? LOG.atInfo() : LOG.atWarn())
                    .log("Disconnected {} with {}: {}", name(), why.reason().describe(), why.cause());
        }
    }

    private String name() {
        return (clientId == null ? "a client" : "client " + Text.quote(clientId)) + " at " + link.address();
    }
}
