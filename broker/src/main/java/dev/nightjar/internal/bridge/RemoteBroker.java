package dev.nightjar.internal.bridge;

import dev.nightjar.api.ReasonCode;
import dev.nightjar.internal.loop.Ending;
import dev.nightjar.mqtt.codec.Version;
import java.util.Set;
import java.util.stream.LongStream;

/** What a bridge has learnt about the broker at one of its addresses, and keeps from one connection to the next. */
final class RemoteBroker {
    // The optional parts of CONNECT, which some brokers refuse.
    private static final int WILL = 1;
    private static final int BRIDGE_BIT = 2;

    private static final Set<ReasonCode> REFUSALS_OF_WILLS =
            Set.of(ReasonCode.TOPIC_NAME_INVALID, ReasonCode.RETAIN_NOT_SUPPORTED, ReasonCode.QOS_NOT_SUPPORTED);

    private final Dialer dialer;
    private final int optionalParts;
    private int omittedParts;

    /** The parts that this broker is known to need left out. */
    private int provenParts;

    private boolean subscribed;

    /** The queue positions whose QoS 2 exchanges may have been open when the last connection to it ended. */
    private long openFrom;

    private long openTo;

    RemoteBroker(Dialer dialer, BridgeConfig config) {
        this.dialer = dialer;
        optionalParts = (config.reportsRemotely() ? WILL : 0)
                | (config.version() == Version.V5 || !config.setsBridgeBit() ? 0 : BRIDGE_BIT);
    }

    Dialer dialer() {
        return dialer;
    }

    /** Tells whether this process has made all of its subscriptions in the session there. */
    boolean isSubscribed() {
        return subscribed;
    }

    void setSubscribed(boolean value) {
        subscribed = value;
    }

    void setOpenExchanges(long from, long to) {
        openFrom = from;
        openTo = to;
    }

    LongStream openExchanges() {
        return LongStream.range(openFrom, openTo);
    }

    boolean takesWill() {
        return (optionalParts & ~omittedParts & WILL) != 0;
    }

    boolean takesBridgeBit() {
        return (optionalParts & ~omittedParts & BRIDGE_BIT) != 0;
    }

    /** Picks the next form of CONNECT after one failed. Tells whether the broker's reason code said what to leave out. */
    boolean onConnectFailed(Ending why) {
        subscribed = false; // The attempt may have replaced a lost session by an empty one.
        int named = optionalParts
                & ~omittedParts
                & (why.reason() == ReasonCode.UNSUPPORTED_PROTOCOL_VERSION
                        ? BRIDGE_BIT
                        : REFUSALS_OF_WILLS.contains(why.reason()) ? WILL : 0);
        if (named != 0) {
            omittedParts |= named;
            provenParts = omittedParts;
        } else if (why.equals(Ending.LOST) || why.reason() == ReasonCode.NOT_AUTHORIZED) {
            provenParts = provenParts == omittedParts ? 0 : provenParts;
            omittedParts = (omittedParts - optionalParts) & optionalParts; // Steps through the subsets.
        }
        return named != 0;
    }

    /**
     * Tells whether to keep a connection that was accepted. If parts of CONNECT were left out on a guess, it may only be that an outage
     * has ended, so the complete CONNECT gets one more try.
     */
    boolean onConnectAccepted(boolean sessionPresent) {
        subscribed &= sessionPresent;
        boolean keeps = omittedParts == 0 || omittedParts == provenParts;
        provenParts = omittedParts;
        omittedParts = keeps ? omittedParts : 0;
        return keeps;
    }
}
