package dev.nightjar.internal.session;

import static java.util.Objects.requireNonNull;

import dev.nightjar.api.ReasonCode;
import dev.nightjar.internal.bridge.TopicMapper;
import dev.nightjar.internal.origin.Origin;
import dev.nightjar.internal.state.Command;
import dev.nightjar.mqtt.codec.Ack;
import dev.nightjar.mqtt.codec.Bytes;
import dev.nightjar.mqtt.codec.ConnAck;
import dev.nightjar.mqtt.codec.DeliveryOptions;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.codec.PacketIds;
import dev.nightjar.mqtt.codec.PacketType;
import dev.nightjar.mqtt.codec.ProtocolViolation;
import dev.nightjar.mqtt.codec.PublishEncoder;
import dev.nightjar.mqtt.codec.Reader;
import dev.nightjar.mqtt.codec.RetainHandling;
import dev.nightjar.mqtt.codec.SubAck;
import dev.nightjar.mqtt.codec.Subscribe;
import dev.nightjar.mqtt.codec.Subscription;
import dev.nightjar.mqtt.codec.Version;
import dev.nightjar.util.Text;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What a session does besides when it is the client of another broker: subscribe, ping and report its state. */
final class BridgeDuties {
    private static final Logger LOG = LoggerFactory.getLogger(BridgeDuties.class);
    private static final long LONGEST_CHASE_MILLIS = 2000;

    /** Leaves most packet ids free, for the packets that are no deliveries. */
    private static final int WIDEST_WINDOW = 8192;

    /** On a link that is never silent, the other broker is taken to have sent its backlog after so long. */
    private static final long LONGEST_CATCH_UP_MILLIS = 300_000;

    final BridgeRefusals refusals;
    final RoundTrips roundTrips;
    private final Connection connection;
    private final Loop loop;
    private final Bridging bridging;
    private final FarSide farSide;
    private final ConnAck connAck;
    private final boolean reportsRemotely;
    private final Map<Integer, List<Subscription>> unanswered = new HashMap<>();
    private final Map<String, Timers.Timer> timers = new HashMap<>();
    private @Nullable Session session;
    private final @Nullable RetainedConflicts conflicts;
    private @Nullable RetainedResync resync;
    private int ownPackets;
    private long arrivals;
    private boolean askedForAll;
    private boolean allGranted = true;

    BridgeDuties(Connection connection, Bridging bridging, ConnAck connAck, boolean reportsRemotely) {
        this.connection = connection;
        this.bridging = bridging;
        this.connAck = connAck;
        this.reportsRemotely = reportsRemotely;
        loop = connection.loop;
        farSide = bridging.farSide();
        roundTrips = new RoundTrips(connection, this);
        conflicts = bridging.plan.remoteSubscriptions(true).isEmpty() || !sendsRetained()
                ? null
                : new RetainedConflicts(connection, this);
        // One place is for the state.
        refusals = new BridgeRefusals(
                this, connection, bridging, Math.max(1, Math.min(WIDEST_WINDOW, connAck.receiveMaximum() - 1)));
    }

    void start(Session started) {
        session = started;
        if (bridging.holdsForeignIds) {
            started.inbound.forgetUnreleased(); // The other side will use those ids for new messages.
            bridging.holdsForeignIds = false;
        }
        releaseWhatEndedElsewhere();
        refusals.start();
        if (connAck.keepAliveSeconds() > 0) {
            pingLater();
        }
        boolean hasSubscriptions = farSide.subscribed;
        if (hasSubscriptions) {
            reportUp();
        }
        resync = new RetainedResync(connection, this, bridging.plan);
        resync.prepare(() -> subscribeToAll(hasSubscriptions));
    }

    private boolean sendsRetained() {
        return bridging.plan.retains() && connAck.retainAvailable();
    }

    /** Subscribes also where the other broker's session has the subscriptions, because that brings its retained values. */
    private void subscribeToAll(boolean hasSubscriptions) {
        if (!hasSubscriptions) {
            subscribe(bridging.plan.remoteSubscriptions(false));
        }
        Runnable rest = () -> {
            if (hasSubscriptions) {
                subscribe(bridging.plan.remoteSubscriptions(false));
            }
            subscribeToContested();
            askedForAll = true;
            finishSubscribing();
        };
        if (!hasSubscriptions && bridging.plan.remoteSubscriptions(true).isEmpty()) {
            rest.run();
        } else {
            onceDrained(outbox().queuedUpTo(), loop.steadyMillis + LONGEST_CHASE_MILLIS, rest);
        }
    }

    /** A QoS 2 exchange that was finished at another address would leave its id open here, to swallow a later message. */
    private void releaseWhatEndedElsewhere() {
        for (long number = farSide.openFrom;
                connAck.sessionPresent() && number < Math.min(farSide.openTo, outbox().sentUpTo());
                number++) {
            connection.replies.send(Ack.of(PacketType.PUBREL, PacketIds.forNumber(number), ReasonCode.SUCCESS));
        }
    }

    Outbox outbox() {
        return requireNonNull(session).outbox;
    }

    Origin origin() {
        return requireNonNull(session).origin;
    }

    /** Renames an incoming message, and tells whether it is to be published. */
    boolean letsIn(TopicMapper crossing, MessageView message) {
        arrivals++;
        return refusals.letsIn(crossing, message) && !(message.retain() && resync != null && resync.isRepeat(message));
    }

    /** Counts the messages that have come on this connection, whatever became of them. */
    long arrivals() {
        return arrivals;
    }

    void receivedRetained(MessageView value) {
        if (conflicts != null) {
            conflicts.received(value);
        }
    }

    void sentRetained(MessageView value, long position) {
        if (resync != null) {
            resync.sent(value);
        }
        if (conflicts != null) {
            conflicts.sent(value, position);
        }
    }

    void sendRetainedValue(String topic) {
        if (sendsRetained()) {
            loop.commands.add(new Command.QueueRetained(origin(), topic), topic.length());
        }
    }

    /** Publishes as if the other broker had sent the message. */
    void publishHere(MessageView message) {
        loop.router.select(message);
        requireNonNull(session).inbound.log(message, 0);
    }

    void after(String purpose, long millis, Runnable task) {
        if (connection.isEnding()) {
            return;
        }
        timers.put(purpose, loop.timers.at(loop.steadyMillis + millis, () -> connection.guarded(task)));
    }

    private void pingLater() {
        after("ping", 750L * connAck.keepAliveSeconds(), () -> {
            roundTrips.ping(() -> {});
            pingLater();
        });
    }

    /** Subscribing brings the other side's retained values, so newer local ones must have replaced them there first. */
    private void onceDrained(long backlogEnd, long chaseUntilMillis, Runnable task) {
        after("drain", Loop.TICK_MILLIS, () -> {
            if (outbox().sentUpTo() >= (loop.steadyMillis < chaseUntilMillis ? outbox().queuedUpTo() : backlogEnd)) {
                task.run();
            } else {
                onceDrained(backlogEnd, chaseUntilMillis, task);
            }
        });
    }

    /** A Nightjar withholds a client's own retained values under No Local, so it is first asked without. */
    private void subscribeToContested() {
        List<Subscription> requests = bridging.plan.remoteSubscriptions(true);
        if (connAck.offersVia()) {
            subscribe(requests.stream()
                    .map(request -> new Subscription(request.filter(), false, request.options()))
                    .toList());
            subscribe(requests.stream()
                    .map(request -> new Subscription(request.filter(), true, request.options(), RetainHandling.NEVER))
                    .toList());
        } else {
            subscribe(requests);
        }
    }

    private void subscribe(List<Subscription> requests) {
        if (!requests.isEmpty()) {
            var packet = new Subscribe(sparePacketId(), requests);
            unanswered.put(packet.packetId(), requests);
            connection.send(packet.toPacket(connection.peer.version(), Bytes.NONE));
        }
    }

    /** Deliveries take their ids from their places in the queue, so the ids half a turn away are free. */
    private int sparePacketId() {
        return PacketIds.forNumber(outbox().sentUpTo() + PacketIds.COUNT / 2 + ownPackets++);
    }

    /** Handles a packet that only a server sends. */
    void onServerPacket(int type, Reader body) {
        if (type == PacketType.PINGRESP) {
            body.expectEnd();
            roundTrips.onAnswer();
        } else if (type == PacketType.SUBACK) {
            SubAck suback = SubAck.read(body, loop.properties, connection.peer.version());
            for (String refusal :
                    suback.refusals(Objects.requireNonNullElse(unanswered.remove(suback.packetId()), List.of()))) {
                LOG.warn("On the bridge {}, {}", Text.quote(bridging.plan.name()), refusal);
                allGranted = false;
            }
            finishSubscribing();
        } else {
            throw ProtocolViolation.protocolError("the other broker sent " + PacketType.name(type));
        }
    }

    private void finishSubscribing() {
        if (!askedForAll || !unanswered.isEmpty()) {
            return;
        }
        if (!farSide.subscribed) {
            reportUp();
        }
        farSide.subscribed = allGranted;
        if (bridging.plan.incomingFilters().isEmpty()) {
            resync = null;
        } else {
            roundTrips.afterSilence(() -> caughtUp(true));
            after("catch up", LONGEST_CATCH_UP_MILLIS, () -> caughtUp(false));
        }
    }

    private void caughtUp(boolean surely) {
        loop.timers.cancel(timers.get("silence"));
        loop.timers.cancel(timers.get("catch up"));
        RetainedResync replay = resync;
        if (replay != null && surely && allGranted && connAck.retainAvailable()) {
            replay.afterLateValues(() -> {
                resync = null;
                replay.finish(connAck.sessionPresent() && bridging.hasOneAddress(), connAck.offersVia());
            });
        } else {
            resync = null;
        }
        if (conflicts != null) {
            conflicts.otherSideCaughtUp();
        }
    }

    private void reportUp() {
        MessageView state = bridging.plan.state(true);
        publishHere(state);
        if (reportsRemotely && connAck.retainAvailable()) {
            int qos = Math.min(connAck.maximumQos(), connAck.receiveMaximum() > 1 ? 1 : 0);
            Version version = connection.peer.version();
            connection.output.publish(
                    state,
                    DeliveryOptions.UNCHANGED,
                    PublishEncoder.firstByte(state, DeliveryOptions.UNCHANGED, qos, false),
                    PublishEncoder.bodySize(state, DeliveryOptions.UNCHANGED, qos, version),
                    qos == 0 ? 0 : sparePacketId(),
                    version,
                    loop.nowMillis);
        }
    }

    int maximumQos() {
        return connAck.maximumQos();
    }

    void close(Ending why) {
        timers.values().forEach(loop.timers::cancel);
        refusals.close(why);
        farSide.openTo = outbox().sentUpTo();
        farSide.openFrom = outbox().oldestOpenAtQos2(farSide.openTo);
    }
}
