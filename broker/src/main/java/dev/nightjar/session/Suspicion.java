package dev.nightjar.session;

/**
 * Finds a message that makes the other broker hang up, which before MQTT 5 is its only way to refuse one. A bad link or a
 * full broker must not be taken for that. So after a connection that ended with nothing acknowledged, each next one stays
 * idle for a moment and then sends a single message: the oldest and a later one in turn. The oldest is convicted only if
 * the link dies right after it, then carries a later one, and then dies right after it again.
 */
final class Suspicion {
    static final long IDLE_MILLIS = 1000;
    private static final long REACTION_MILLIS = 900;

    private enum Step {
        TRUSTING,
        TRYING_OLDEST,
        TRYING_LATER,
        CONFIRMING,
        CONVICTED
    }

    private Step step = Step.TRUSTING;
    /** Several bad messages may stand in a row. */
    private int toPassOver = 1;

    boolean isProbing() {
        return step != Step.TRUSTING;
    }

    /** Tells whether this is still about one message, rather than about a broker that takes none. */
    boolean isFresh() {
        return isProbing() && toPassOver <= 2;
    }

    /** Returns how many of the oldest messages this connection holds back. */
    int heldBack() {
        return step == Step.TRYING_LATER ? toPassOver : 0;
    }

    boolean hasConvicted() {
        return step == Step.CONVICTED;
    }

    /** Hears that the other side took a message, or that the convicted one is gone. */
    void progressed() {
        step = step == Step.TRYING_LATER ? Step.CONFIRMING : Step.TRUSTING;
        toPassOver = 1;
    }

    /** Hears that the other side hung up without acknowledging anything, so long after messages were let out. */
    void hungUp(long afterMillis) {
        boolean reacted = afterMillis < REACTION_MILLIS;
        toPassOver += reacted && step == Step.TRYING_LATER ? 1 : 0;
        step = !reacted
                ? Step.TRYING_OLDEST
                : switch (step) {
                    case TRYING_OLDEST -> Step.TRYING_LATER;
                    case CONFIRMING -> Step.CONVICTED;
                    default -> Step.TRYING_OLDEST;
                };
    }

    void foundNoLaterMessage() {
        step = Step.TRYING_OLDEST;
        toPassOver = 1;
    }
}
