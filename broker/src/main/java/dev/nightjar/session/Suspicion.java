package dev.nightjar.session;

/**
 * Finds a message that makes the other broker hang up, which before MQTT 5 is its only way to refuse one. After a
 * connection that ended with nothing acknowledged, the next stays idle for a moment and then sends one message alone.
 * Only a link that survives the idle time and dies right after the message, several times running, convicts it.
 */
final class Suspicion {
    static final long IDLE_MILLIS = 1000;
    private static final long REACTION_MILLIS = 900;
    private static final int STRIKES = 3;

    private boolean probing;
    private int strikes;

    boolean isProbing() {
        return probing;
    }

    void clear() {
        probing = false;
        strikes = 0;
    }

    /** Hears that the other side hung up without acknowledging anything, so long after messages were let out. */
    void hungUp(long afterMillis) {
        strikes = probing && afterMillis < REACTION_MILLIS ? strikes + 1 : 0;
        probing = true;
    }

    boolean hasConvicted() {
        return strikes >= STRIKES;
    }
}
