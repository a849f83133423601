package dev.nightjar.internal.session;

import dev.nightjar.api.Discard;
import dev.nightjar.api.ReasonCode;
import dev.nightjar.internal.bridge.TopicMapper;
import dev.nightjar.mqtt.codec.Ack;
import dev.nightjar.mqtt.codec.DeliveryOptions;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.codec.PacketIds;
import dev.nightjar.mqtt.codec.PacketType;
import dev.nightjar.mqtt.codec.ProtocolViolation;
import dev.nightjar.mqtt.session.InFlight;
import dev.nightjar.util.Text;
import java.util.Set;

/** Decides what becomes of a bridge's messages that one side will not take. Queued ones become dead letters. */
final class BridgeRefusals {
    private static final String HANGS_UP =
            "the other broker hangs up at it, perhaps for lack of room or for its size, QoS or retain flag";

    /** Reasons to disconnect that say nothing about a message. */
    private static final Set<ReasonCode> UNRELATED_DISCONNECTS = Set.of(
            ReasonCode.SERVER_BUSY,
            ReasonCode.SERVER_SHUTTING_DOWN,
            ReasonCode.SESSION_TAKEN_OVER,
            ReasonCode.MESSAGE_RATE_TOO_HIGH);

    /** Refusals that would only be repeated, until somebody changes something. */
    private static final Set<ReasonCode> LASTING_REFUSALS = Set.of(
            ReasonCode.NOT_AUTHORIZED,
            ReasonCode.TOPIC_NAME_INVALID,
            ReasonCode.PAYLOAD_FORMAT_INVALID,
            ReasonCode.PACKET_TOO_LARGE);

    private final BridgeDuties duties;
    private final Connection connection;
    private final BridgeLetters letters;
    private final HangUps hangUps;
    private final int fullWindow;

    /** The position of the message that is sent alone, or -1. */
    private long alone = -1;

    BridgeRefusals(BridgeDuties duties, Connection connection, Bridging bridging, int fullWindow) {
        this.duties = duties;
        this.connection = connection;
        this.fullWindow = fullWindow;
        letters = bridging.letters;
        hangUps = bridging.hangUps;
    }

    void start() {
        duties.outbox().setWindow(hangUps.areRecent() ? 0 : fullWindow);
        if (hangUps.areRecent()) {
            duties.roundTrips.ping(() -> duties.outbox().setWindow(hangUps.areRecent() ? 1 : fullWindow));
        }
    }

    /** A broker would send a message again for ever if a bridge hung up at it, so what cannot enter is given up. */
    boolean letsIn(TopicMapper crossing, MessageView message) {
        try {
            if (message.payloadLength() > connection.loop.packetLimit) {
                giveUp(
                        "an incoming message to " + Text.quote(message.topic()) + ", which is too large",
                        Discard.TOO_LARGE);
            } else if (!crossing.renameArrival(message)) {
                giveUp(
                        "an incoming message to " + Text.quote(message.topic()) + ", which no rule covers",
                        Discard.NOT_AUTHORIZED);
            } else {
                connection.loop.router.select(message);
                return true;
            }
        } catch (ProtocolViolation violation) {
            giveUp("an incoming message: " + violation.explanation(), Discard.REFUSED);
        }
        return false;
    }

    private void giveUp(String what, Discard cause) {
        letters.warn("gives up " + what);
        duties.outbox().discard(cause, 1);
    }

    /** Writes a message as the other broker takes it, or sets it aside. */
    Outbox.Sent letOut(MessageView message, DeliveryOptions options, int qos, long position, boolean duplicate) {
        int allowed = Math.min(qos, duties.maximumQos());
        if (allowed > 0 && (hangUps.areCausedBy(message, position) || hangUps.areExpectedAt(message))) {
            if (allowed == 2 && duplicate) {
                // If the other broker did take it, its packet id would swallow a later message.
                connection.replies.send(Ack.of(PacketType.PUBREL, PacketIds.forNumber(position), ReasonCode.SUCCESS));
            }
            return setAside(position, HANGS_UP, true);
        }
        Outbox.Sent sent = duties.outbox().write(message, options, allowed, position, duplicate && allowed > 0);
        if (sent == Outbox.Sent.AWAITING_ACK && hangUps.areRecent()) {
            alone = position;
        } else if (sent == Outbox.Sent.TOO_LARGE && position != InFlight.NOT_QUEUED) {
            return setAside(position, "it exceeds the other broker's Maximum Packet Size", false);
        } else if (sent == Outbox.Sent.TOO_LARGE) {
            letters.warn("gives up a QoS 0 message to " + Text.quote(message.topic())
                    + ", which is too large for the other broker");
        }
        return sent;
    }

    private Outbox.Sent setAside(long position, String reason, boolean retried) {
        letters.setAside(duties.origin(), position, reason, retried);
        return Outbox.Sent.SET_ASIDE;
    }

    /** Hears the answer to a delivery, and tells whether it is a refusal. */
    boolean setAsideIfRefused(int ack, long position) {
        if (Ack.type(ack) == PacketType.PUBCOMP) {
            return false;
        }
        if (hangUps.areRecent()) {
            hangUps.answered();
            alone = -1;
            duties.outbox().setWindow(fullWindow);
        }
        if (Ack.isFailure(ack)) {
            ReasonCode reason = ReasonCode.of(Ack.reasonCode(ack));
            setAside(
                    position,
                    "the other broker refused it with " + reason.describe(),
                    !LASTING_REFUSALS.contains(reason));
        }
        return Ack.isFailure(ack);
    }

    void close(Ending why) {
        if (why.kind() == Ending.Kind.BY_CLIENT
                && !UNRELATED_DISCONNECTS.contains(why.reason())
                && duties.outbox().inFlight() > 0) {
            hangUps.add(alone);
        }
    }
}
