package dev.nightjar.internal.bridge;

import dev.nightjar.api.Discard;
import dev.nightjar.api.Limit;
import dev.nightjar.api.ReasonCode;
import dev.nightjar.internal.delivery.MessageReceiver;
import dev.nightjar.internal.delivery.Outbox;
import dev.nightjar.internal.loop.Ending;
import dev.nightjar.mqtt.codec.Ack;
import dev.nightjar.mqtt.codec.DeliveryOptions;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.codec.ProtocolViolation;
import dev.nightjar.mqtt.session.InFlight;
import dev.nightjar.util.Text;
import java.util.Set;

/** Decides what becomes of the messages that one side of a bridge will not take. Those from the queue become dead letters. */
final class BridgeRefusals {
    private static final String POISON =
            "the remote broker disconnects whenever this message is sent, perhaps for lack of room or because of its size, QoS or retain flag";

    /** Leaves most packet ids free for the packets that are no deliveries. */
    private static final int LARGEST_WINDOW = 8192;

    /** Reasons to disconnect that say nothing about a message. */
    private static final Set<ReasonCode> UNRELATED_DISCONNECTS = Set.of(
            ReasonCode.SERVER_BUSY,
            ReasonCode.SERVER_SHUTTING_DOWN,
            ReasonCode.SESSION_TAKEN_OVER,
            ReasonCode.MESSAGE_RATE_TOO_HIGH);

    /** Refusals that would only be repeated until somebody changes something, and so are not retried. */
    private static final Set<ReasonCode> PERMANENT_REFUSALS = Set.of(
            ReasonCode.NOT_AUTHORIZED,
            ReasonCode.TOPIC_NAME_INVALID,
            ReasonCode.PAYLOAD_FORMAT_INVALID,
            ReasonCode.PACKET_TOO_LARGE);

    private final BridgeLink link;
    private final Outbox outbox;
    private final BridgeDeadLetters deadLetters;
    private final PoisonMessages poison;
    private final long packetLimit;
    private final int fullWindow;

    /** The queue position of the message that was sent alone, or -1. */
    private long sentAlone = -1;

    BridgeRefusals(BridgeState state, BridgeLink link) {
        this.link = link;
        outbox = link.outbox();
        deadLetters = state.deadLetters();
        poison = state.poison();
        packetLimit = state.loop().settings().limit(Limit.PACKET_BYTES);
        // One place is kept for the message that reports the bridge's state.
        fullWindow = Math.clamp(link.connAck().receiveMaximum() - 1L, 1, LARGEST_WINDOW);
    }

    void start() {
        outbox.setReceiveMaximum(poison.isSearching() ? 0 : fullWindow);
        if (poison.isSearching()) {
            link.protocol().ping(() -> outbox.setReceiveMaximum(poison.isSearching() ? 1 : fullWindow));
        }
    }

    /** Gives an incoming message its local topic, or discards it. If the bridge disconnected instead, the remote broker would resend it for ever. */
    boolean admit(TopicMapper mapper, MessageView message) {
        try {
            if (message.payloadLength() > packetLimit) {
                discard(
                        "an incoming message to " + Text.quote(message.topic()) + ", which is too large",
                        Discard.TOO_LARGE);
            } else if (!mapper.mapIncomingTopic(message)) {
                discard(
                        "an incoming message to " + Text.quote(message.topic()) + ", which no rule covers",
                        Discard.NOT_AUTHORIZED);
            } else {
                return true;
            }
        } catch (ProtocolViolation violation) {
            discard("an incoming message: " + violation.explanation(), Discard.REFUSED);
        }
        return false;
    }

    private void discard(String what, Discard cause) {
        deadLetters.warn("discards " + what);
        link.session().observer().onDiscarded(cause);
    }

    /** Sends a message, or makes it a dead letter if the remote broker is known not to take it. */
    MessageReceiver.Result send(
            MessageView message, DeliveryOptions options, int qos, int packetId, boolean duplicate, long position) {
        if (qos > 0 && poison.isPoison(message, position)) {
            if (qos == 2 && duplicate) {
                link.sendPubrel(
                        position); // If the remote broker did take it, its packet id would swallow a later message.
            }
            return deadLetter(position, POISON, true);
        }
        if (link.publish(message, options, qos, packetId, duplicate)) {
            sentAlone = qos > 0 && poison.isSearching() ? position : sentAlone;
            return MessageReceiver.Result.SENT;
        }
        if (position != InFlight.NOT_QUEUED) {
            return deadLetter(position, "it exceeds the remote broker's Maximum Packet Size", false);
        }
        deadLetters.warn("discards a QoS 0 message to " + Text.quote(message.topic())
                + ", which is too large for the remote broker");
        return MessageReceiver.Result.TOO_LARGE;
    }

    private MessageReceiver.Result deadLetter(long position, String reason, boolean retried) {
        deadLetters.add(link.session().origin(), position, reason, retried);
        return MessageReceiver.Result.DEAD_LETTERED;
    }

    /** Looks at an acknowledgement. If it refuses a delivery, the message becomes a dead letter, and the result is true. */
    boolean takeIfRefusal(int ack) {
        long position = Ack.answersPublish(ack) ? outbox.find(ack) : InFlight.UNKNOWN;
        if (position == InFlight.UNKNOWN) {
            return false;
        }
        if (poison.isSearching()) {
            poison.onAnswered();
            sentAlone = -1;
            outbox.setReceiveMaximum(fullWindow);
        }
        if (Ack.isFailure(ack)) {
            ReasonCode reason = ReasonCode.of(Ack.reasonCode(ack));
            deadLetter(
                    position,
                    "the remote broker refused it with " + reason.describe(),
                    !PERMANENT_REFUSALS.contains(reason));
            outbox.onDeadLettered(ack);
        }
        return Ack.isFailure(ack);
    }

    void onEnding(Ending why) {
        if (!why.byBroker() && !UNRELATED_DISCONNECTS.contains(why.reason()) && outbox.inFlightCount() > 0) {
            poison.onDisconnected(sentAlone);
        }
    }
}
