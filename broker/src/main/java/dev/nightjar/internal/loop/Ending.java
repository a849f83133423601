package dev.nightjar.internal.loop;

import dev.nightjar.admin.Departure;
import dev.nightjar.api.LoginFailure;
import dev.nightjar.api.ReasonCode;
import dev.nightjar.api.Verdict;
import dev.nightjar.internal.state.Effect;
import dev.nightjar.mqtt.codec.Disconnect;
import dev.nightjar.mqtt.codec.ProtocolViolation;
import dev.nightjar.util.Text;

/** Why a connection ends, and which side ended it. The failure is what the client is not told about a refused login. */
public record Ending(boolean byBroker, ReasonCode reason, String cause, LoginFailure failure) {
    public static final Ending SHUTDOWN = byBroker(ReasonCode.SERVER_SHUTTING_DOWN, "the broker is shutting down");
    public static final Ending FAILURE = byBroker(ReasonCode.UNSPECIFIED_ERROR, "the broker failed unexpectedly");
    public static final Ending STORE_FAILURE = byBroker(ReasonCode.SERVER_BUSY, "the broker cannot commit");
    public static final Ending REVOKED = of(Effect.Disconnect.REVOKED);
    public static final Ending BANNED =
            of(new Verdict.Deny(ReasonCode.BANNED, "the client is banned", LoginFailure.BANNED));
    public static final Ending LOST = new Ending(false, ReasonCode.UNSPECIFIED_ERROR, "the connection was lost");

    private static final int LONGEST_CAUSE = 500;

    public Ending(boolean byBroker, ReasonCode reason, String cause) {
        this(byBroker, reason, cause, LoginFailure.OTHER);
    }

    public static Ending of(Verdict.Deny refusal) {
        return new Ending(true, refusal.reason(), refusal.explanation(), refusal.cause());
    }

    public static Ending of(Departure departure) {
        return new Ending(departure.byBroker(), departure.reason(), departure.cause());
    }

    public static Ending byBroker(ReasonCode reason, String cause) {
        return new Ending(true, reason, cause);
    }

    public static Ending of(ProtocolViolation violation) {
        return byBroker(violation.reason(), violation.explanation());
    }

    public static Ending of(Disconnect packet, String sender) {
        return new Ending(
                false,
                ReasonCode.of(packet.reasonCode()),
                sender + " disconnected" + Text.saying(packet.explanation()));
    }

    /** The cause may come from a hook, so it is shortened and cleaned before it is stored. */
    public Departure toDeparture() {
        return new Departure(
                reason,
                byBroker,
                cause.substring(0, Math.min(cause.length(), LONGEST_CAUSE)).replace('\0', ' '));
    }
}
