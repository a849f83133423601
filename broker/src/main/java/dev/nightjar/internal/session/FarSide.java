package dev.nightjar.internal.session;

import dev.nightjar.api.ReasonCode;
import dev.nightjar.internal.bridge.BridgeConfig;
import dev.nightjar.internal.network.Dialer;
import dev.nightjar.mqtt.codec.Version;
import java.util.Set;

/** What a bridge has learnt about the broker at one of its addresses. */
final class FarSide {
    private static final int NO_WILL = 1;
    private static final int NO_BRIDGE_BIT = 2;
    private static final Set<ReasonCode> REFUSALS_OF_WILLS =
            Set.of(ReasonCode.TOPIC_NAME_INVALID, ReasonCode.RETAIN_NOT_SUPPORTED, ReasonCode.QOS_NOT_SUPPORTED);

    final Dialer dial;
    /** Whether this process has made all its subscriptions in the session there. */
    boolean subscribed;
    /** The places in the queue whose exchanges were open when the last connection there ended. */
    long openFrom;

    long openTo;

    /** What CONNECT can do without, what it leaves out now, and what the broker is known to need left out. */
    private final int optional;

    private int omitted;
    private int proven;

    FarSide(Dialer dial, BridgeConfig plan) {
        this.dial = dial;
        optional = (plan.reportsRemotely() ? NO_WILL : 0)
                | (plan.version() == Version.V5 || !plan.setsBridgeBit() ? 0 : NO_BRIDGE_BIT);
    }

    boolean takesWill() {
        return (optional & ~omitted & NO_WILL) != 0;
    }

    boolean takesBridgeBit() {
        return (optional & ~omitted & NO_BRIDGE_BIT) != 0;
    }

    /** Picks the next form of CONNECT after one failed. Tells whether the broker named what to leave out. */
    boolean adapt(Ending why) {
        subscribed = false; // The attempt may have replaced a lost session by an empty one.
        int named = optional
                & ~omitted
                & (why.reason() == ReasonCode.UNSUPPORTED_PROTOCOL_VERSION
                        ? NO_BRIDGE_BIT
                        : REFUSALS_OF_WILLS.contains(why.reason()) ? NO_WILL : 0);
        if (named != 0) {
            omitted |= named;
            proven = omitted;
        } else if (why.equals(Ending.LOST) || why.reason() == ReasonCode.NOT_AUTHORIZED) {
            proven = proven == omitted ? 0 : proven;
            omitted = (omitted - optional) & optional; // Steps through the subsets.
        }
        return named != 0;
    }

    /**
     * Hears that CONNECT was accepted, and tells whether to keep the connection. If parts were left out on a guess, an outage
     * may merely have ended, so the whole CONNECT gets one more try.
     */
    boolean keeps() {
        boolean keeps = omitted == 0 || omitted == proven;
        proven = omitted;
        omitted = keeps ? omitted : 0;
        return keeps;
    }
}
