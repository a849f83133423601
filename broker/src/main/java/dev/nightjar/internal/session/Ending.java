package dev.nightjar.internal.session;

import dev.nightjar.admin.Departure;
import dev.nightjar.api.ReasonCode;
import dev.nightjar.mqtt.codec.Disconnect;
import dev.nightjar.mqtt.codec.ProtocolViolation;
import dev.nightjar.util.Text;

/** Why a connection ends, and who ended it. */
record Ending(Kind kind, ReasonCode reason, String cause) {
    static final Ending SHUTDOWN = byBroker(ReasonCode.SERVER_SHUTTING_DOWN, "the broker is shutting down");
    static final Ending FAILURE = byBroker(ReasonCode.UNSPECIFIED_ERROR, "the broker failed unexpectedly");
    static final Ending STORE_FAILURE = byBroker(ReasonCode.SERVER_BUSY, "the broker cannot commit");
    static final Ending DROPPED = byBroker(ReasonCode.SESSION_TAKEN_OVER, "the cluster took its session away");
    static final Ending REVOKED = byBroker(ReasonCode.NOT_AUTHORIZED, "its credentials have been revoked");
    static final Ending LOST = new Ending(Kind.BY_CLIENT, ReasonCode.UNSPECIFIED_ERROR, "the connection was lost");

    private static final int LONGEST_CAUSE = 500;

    enum Kind {
        BY_CLIENT,
        BY_BROKER
    }

    static Ending byBroker(ReasonCode reason, String cause) {
        return new Ending(Kind.BY_BROKER, reason, cause);
    }

    static Ending of(ProtocolViolation violation) {
        return byBroker(violation.reason(), violation.explanation());
    }

    static Ending of(Disconnect packet, String who) {
        return new Ending(
                Kind.BY_CLIENT,
                ReasonCode.of(packet.reasonCode()),
                who + " disconnected" + Text.saying(packet.explanation()));
    }

    /** The cause may come from a hook, so it is made fit for storing. */
    Departure toDeparture() {
        return new Departure(
                reason,
                kind == Kind.BY_BROKER,
                cause.substring(0, Math.min(cause.length(), LONGEST_CAUSE)).replace('\0', ' '));
    }

    /** A normal DISCONNECT withdraws the will [MQTT-3.1.2-8], and a client that is no longer trusted has no last word. */
    boolean keepsWill() {
        return reason != ReasonCode.SUCCESS && !equals(REVOKED);
    }
}
