package dev.nightjar.session;

import dev.nightjar.api.Discard;
import dev.nightjar.api.ReasonCode;
import dev.nightjar.bridge.Crossing;
import dev.nightjar.wire.Ack;
import dev.nightjar.wire.Grant;
import dev.nightjar.wire.PacketType;
import dev.nightjar.wire.Publication;
import dev.nightjar.wire.Text;
import dev.nightjar.wire.Violation;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Decides what becomes of a bridge's messages that one side will not take. */
final class BridgeRefusals {
    private static final Logger LOG = LoggerFactory.getLogger(BridgeRefusals.class);
    private static final long RETRY_MILLIS = 5000;
    private static final long WARNING_INTERVAL_MILLIS = 1000;
    private static final int WARNINGS_PER_INTERVAL = 10;
    private static final String TRYING_AGAIN = "it will try again a message at which the other broker hung up";
    private static final Set<ReasonCode> PASSING_TROUBLES = Set.of(
            ReasonCode.SERVER_BUSY,
            ReasonCode.SERVER_SHUTTING_DOWN,
            ReasonCode.SESSION_TAKEN_OVER,
            ReasonCode.QUOTA_EXCEEDED,
            ReasonCode.MESSAGE_RATE_TOO_HIGH);

    private final BridgeDuties duties;
    private final Connection connection;
    private final Suspicion suspicion;
    private final String name;
    private final int fullWindow;
    private int toHoldBack;
    private boolean progressed;
    private boolean retrying;
    private long openedAtMillis;
    private long warnedFromMillis;
    private int warnings;

    BridgeRefusals(BridgeDuties duties, Connection connection, Bridging bridging, int fullWindow) {
        this.duties = duties;
        this.connection = connection;
        this.fullWindow = fullWindow;
        suspicion = bridging.suspicion;
        name = Text.quote(bridging.plan.name());
    }

    void start() {
        if (!suspicion.isProbing() || suspicion.hasConvicted()) {
            open(fullWindow);
            return;
        }
        toHoldBack = suspicion.heldBack();
        duties.outbox().setWindow(0);
        duties.after("probe", Suspicion.IDLE_MILLIS, () -> open(progressed ? fullWindow : toHoldBack + 1));
        if (toHoldBack > 0) {
            duties.after("later", RETRY_MILLIS, () -> {
                suspicion.foundNoLaterMessage();
                reconnect(TRYING_AGAIN);
            });
        }
    }

    private void open(int window) {
        openedAtMillis = connection.loop.steadyMillis;
        duties.outbox().setWindow(window);
    }

    /** A message may be sent again only on a new connection [MQTT-4.4.0-1]. */
    private void reconnect(String why) {
        connection.end(Ending.byBroker(ReasonCode.ADMINISTRATIVE_ACTION, why));
    }

    /** A broker would send a message again for ever if a bridge hung up at it, so what cannot enter is given up. */
    boolean letsIn(Crossing crossing, Publication message) {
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
        } catch (Violation violation) {
            giveUp("an incoming message: " + violation.explanation(), Discard.REFUSED);
        }
        return false;
    }

    /** Writes a message as the other broker takes it, unless a refusal has it given up or held back. */
    Outbox.Sent letOut(Publication message, Grant grant, int qos, long position, boolean duplicate) {
        if (qos > 0 && givesUpNext(message)) {
            return Outbox.Sent.REFUSED;
        }
        if (qos > 0 && toHoldBack > 0) {
            toHoldBack--;
            return duties.outbox().leaveOpen(qos, position);
        }
        int allowed = Math.min(qos, duties.maximumQos());
        Outbox.Sent sent = duties.outbox().write(message, grant, allowed, position, duplicate && allowed > 0);
        if (sent == Outbox.Sent.TOO_LARGE) {
            warn("a message to " + Text.quote(message.topic()) + ", which is too large for the other broker");
        }
        return sent;
    }

    /** Tells whether the next message is the one at which the other broker keeps hanging up. */
    private boolean givesUpNext(Publication message) {
        if (!suspicion.hasConvicted()) {
            return false;
        }
        warn("a message to " + Text.quote(message.topic())
                + ", at which the other broker keeps hanging up; it may not take its size, QoS or retain flag");
        suspicion.progressed();
        return true;
    }

    /** Hears the answer to a delivery, and tells whether it stands. Where there was no room, the message is kept. */
    boolean accepts(int ack) {
        if (Ack.type(ack) == PacketType.PUBCOMP) {
            return true;
        }
        if (!progressed) {
            onFirstAnswer();
        }
        if (Ack.reasonCode(ack) == ReasonCode.QUOTA_EXCEEDED.code()) {
            if (!retrying) {
                retrying = true;
                duties.after(
                        "full",
                        RETRY_MILLIS,
                        () -> reconnect("the other broker had no room, so messages will be sent again"));
            }
            return false;
        }
        if (Ack.isFailure(ack)) {
            giveUp(
                    "a message that the other broker refused with "
                            + ReasonCode.of(Ack.reasonCode(ack)).describe(),
                    Discard.REFUSED);
        }
        return true;
    }

    private void onFirstAnswer() {
        progressed = true;
        suspicion.progressed();
        open(suspicion.isProbing() ? 0 : fullWindow);
        if (suspicion.isProbing()) {
            duties.after("confirm", 0, () -> reconnect(TRYING_AGAIN));
        }
    }

    private void giveUp(String what, Discard cause) {
        warn(what);
        duties.outbox().discard(cause, 1);
    }

    private void warn(String what) {
        if (connection.loop.steadyMillis - warnedFromMillis >= WARNING_INTERVAL_MILLIS) {
            warnedFromMillis = connection.loop.steadyMillis;
            warnings = 0;
        }
        if (++warnings <= WARNINGS_PER_INTERVAL) {
            LOG.warn("The bridge {} gives up {}", name, what);
        }
    }

    void close(Ending why) {
        if (why.kind() == Ending.Kind.BY_CLIENT
                && !PASSING_TROUBLES.contains(why.reason())
                && !progressed
                && duties.outbox().inFlight() > 0) {
            suspicion.hungUp(connection.loop.steadyMillis - openedAtMillis);
        }
    }
}
