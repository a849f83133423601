package dev.nightjar.session;

import static java.util.Objects.requireNonNull;

import dev.nightjar.api.Discard;
import dev.nightjar.api.ReasonCode;
import dev.nightjar.wire.Ack;
import dev.nightjar.wire.Bytes;
import dev.nightjar.wire.Grant;
import dev.nightjar.wire.PacketIds;
import dev.nightjar.wire.PacketType;
import dev.nightjar.wire.Publication;
import dev.nightjar.wire.PublishEncoder;
import dev.nightjar.wire.Reader;
import dev.nightjar.wire.Suback;
import dev.nightjar.wire.Subscribe;
import dev.nightjar.wire.Text;
import dev.nightjar.wire.Version;
import dev.nightjar.wire.Violation;
import dev.nightjar.wire.Welcome;
import dev.nightjar.wire.Writer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What a session does besides when it is the client of another broker: subscribe, ping, report and heed refusals. */
final class BridgeDuties {
    private static final Logger LOG = LoggerFactory.getLogger(BridgeDuties.class);
    private static final long RETRY_FULL_MILLIS = 5000;
    private static final long LONGEST_CHASE_MILLIS = 2000;
    private static final long WARNING_INTERVAL_MILLIS = 1000;
    /** Leaves most packet ids free, for the packets that are no deliveries. */
    private static final int WIDEST_WINDOW = 8192;

    private static final Set<ReasonCode> PASSING_TROUBLES = Set.of(
            ReasonCode.SERVER_BUSY,
            ReasonCode.SERVER_SHUTTING_DOWN,
            ReasonCode.SESSION_TAKEN_OVER,
            ReasonCode.QUOTA_EXCEEDED,
            ReasonCode.MESSAGE_RATE_TOO_HIGH);

    private final Connection connection;
    private final Loop loop;
    private final Bridging bridging;
    private final Welcome welcome;
    private final boolean reportsRemotely;
    private final Map<Integer, List<Subscribe.Request>> unanswered = new HashMap<>();
    private final Map<String, Timers.Timer> timers = new HashMap<>();
    private @Nullable Session session;
    private int ownPackets;
    private boolean askedForAll;
    private boolean allGranted = true;
    private boolean acknowledgedAny;
    private long openedAtMillis;
    private long mayWarnAtMillis;

    BridgeDuties(Connection connection, Bridging bridging, Welcome welcome, boolean reportsRemotely) {
        this.connection = connection;
        this.bridging = bridging;
        this.welcome = welcome;
        this.reportsRemotely = reportsRemotely;
        loop = connection.loop;
    }

    void start(Session started) {
        session = started;
        if (!welcome.sessionPresent()) {
            started.inbound.forgetUnreleased(); // The other side will use those ids for new messages.
            bridging.subscribedAt = -1;
        }
        if (bridging.suspicion.isProbing()) {
            outbox().setWindow(0);
            after("probe", Suspicion.IDLE_MILLIS, () -> open(1));
        } else {
            open(fullWindow());
        }
        if (welcome.keepAliveSeconds() > 0) {
            pingLater();
        }
        if (bridging.subscribedAt == bridging.address()) {
            reportUp();
        } else {
            subscribe(false);
            if (bridging.plan.remoteSubscriptions(true).isEmpty()) {
                subscribeToRest();
            } else {
                subscribeOnceDrained(outbox().queuedUpTo(), loop.steadyMillis + LONGEST_CHASE_MILLIS);
            }
        }
    }

    private Outbox outbox() {
        return requireNonNull(session).outbox;
    }

    private int fullWindow() {
        return Math.max(1, Math.min(WIDEST_WINDOW, welcome.receiveMaximum() - 1)); // One place is for the state.
    }

    private void open(int window) {
        openedAtMillis = loop.steadyMillis;
        outbox().setWindow(window);
    }

    private void after(String purpose, long millis, Runnable task) {
        timers.put(purpose, loop.timers.at(loop.steadyMillis + millis, () -> connection.guarded(task)));
    }

    private void pingLater() {
        after("ping", 750L * welcome.keepAliveSeconds(), () -> {
            connection.output.packet(new Writer().toPacket(PacketType.firstByte(PacketType.PINGREQ)));
            pingLater();
        });
    }

    /** Subscribing brings the other side's retained values, so newer local ones must have replaced them there first. */
    private void subscribeOnceDrained(long backlogEnd, long chaseUntilMillis) {
        after("drain", Loop.TICK_MILLIS, () -> {
            if (outbox().sentUpTo() >= (loop.steadyMillis < chaseUntilMillis ? outbox().queuedUpTo() : backlogEnd)) {
                subscribeToRest();
            } else {
                subscribeOnceDrained(backlogEnd, chaseUntilMillis);
            }
        });
    }

    private void subscribeToRest() {
        subscribe(true);
        askedForAll = true;
        reportOnceSubscribed();
    }

    private void subscribe(boolean contested) {
        List<Subscribe.Request> requests = bridging.plan.remoteSubscriptions(contested);
        if (!requests.isEmpty()) {
            var packet = new Subscribe(sparePacketId(), requests);
            unanswered.put(packet.packetId(), requests);
            connection.send(packet.toPacket(connection.peer.version(), Bytes.NONE));
        }
    }

    /** Deliveries take their ids from their places in the queue, so the ids half a turn away are free. */
    private int sparePacketId() {
        return (int) ((outbox().sentUpTo() + PacketIds.COUNT / 2 + ownPackets++) % PacketIds.COUNT) + 1;
    }

    /** Handles a packet that only a server sends. */
    void onServerPacket(int type, Reader body) {
        if (type == PacketType.PINGRESP) {
            body.expectEnd();
        } else if (type == PacketType.SUBACK) {
            Suback suback = Suback.read(body, loop.properties, connection.peer.version());
            for (String refusal :
                    suback.refusals(Objects.requireNonNullElse(unanswered.remove(suback.packetId()), List.of()))) {
                LOG.warn("On the bridge {}, {}", Text.quote(bridging.plan.name()), refusal);
                allGranted = false;
            }
            reportOnceSubscribed();
        } else {
            throw Violation.protocolError("the other broker sent " + PacketType.name(type));
        }
    }

    private void reportOnceSubscribed() {
        if (askedForAll && unanswered.isEmpty()) {
            bridging.subscribedAt = allGranted ? bridging.address() : -1;
            reportUp();
        }
    }

    private void reportUp() {
        Publication state = bridging.plan.state(true);
        requireNonNull(session).inbound.log(state, 0);
        if (reportsRemotely && welcome.retains()) {
            int qos = Math.min(welcome.maximumQos(), welcome.receiveMaximum() > 1 ? 1 : 0);
            Version version = connection.peer.version();
            connection.output.publish(
                    state,
                    Grant.UNCHANGED,
                    PublishEncoder.firstByte(state, Grant.UNCHANGED, qos, false),
                    PublishEncoder.bodySize(state, Grant.UNCHANGED, qos, version),
                    qos == 0 ? 0 : sparePacketId(),
                    version,
                    loop.wallMillis);
        }
    }

    int maximumQos() {
        return welcome.maximumQos();
    }

    /** Tells whether the message that is next is the one at which the other broker keeps hanging up. */
    boolean givesUpNext(Publication message) {
        if (!bridging.suspicion.hasConvicted()) {
            return false;
        }
        warn("gives up a message to " + Text.quote(message.topic()) + ", at which the other broker keeps hanging up");
        trustAgain();
        return true;
    }

    private void trustAgain() {
        acknowledgedAny = true;
        bridging.suspicion.clear();
        loop.timers.cancel(timers.get("probe"));
        open(fullWindow());
    }

    /** Hears the answer to a delivery, and tells whether it stands. Where there was no room, the message is kept. */
    boolean accepts(int ack) {
        if (!acknowledgedAny) {
            trustAgain();
        }
        if (Ack.reasonCode(ack) == ReasonCode.QUOTA_EXCEEDED.code()) {
            if (!timers.containsKey("full")) { // A message may be sent again only on a new connection [MQTT-4.4.0-1].
                after(
                        "full",
                        RETRY_FULL_MILLIS,
                        () -> connection.end(Ending.byBroker(
                                ReasonCode.QUOTA_EXCEEDED,
                                "the other broker had no room, so messages will be sent again")));
            }
            return false;
        }
        if (Ack.isFailure(ack) && Ack.type(ack) != PacketType.PUBCOMP) {
            warn("had a message refused with "
                    + ReasonCode.of(Ack.reasonCode(ack)).describe());
            outbox().discard(Discard.REFUSED, 1);
        }
        return true;
    }

    void warn(String what) {
        if (loop.steadyMillis >= mayWarnAtMillis) {
            mayWarnAtMillis = loop.steadyMillis + WARNING_INTERVAL_MILLIS;
            LOG.warn("The bridge {} {}", Text.quote(bridging.plan.name()), what);
        }
    }

    void close(Ending why) {
        timers.values().forEach(loop.timers::cancel);
        if (why.kind() == Ending.Kind.BY_CLIENT
                && !PASSING_TROUBLES.contains(why.reason())
                && !acknowledgedAny
                && outbox().awaitsAcks()) {
            bridging.suspicion.hungUp(loop.steadyMillis - openedAtMillis);
        }
    }
}
