package dev.nightjar.api;

/** The broker did not accept an in-process publish or subscription, or ended one. */
public final class RefusedException extends NightjarException {
    private final ReasonCode reason;

    public RefusedException(ReasonCode reason, String explanation) {
        super(reason.describe() + ": " + explanation);
        this.reason = reason;
    }

    /** Words a publish's receipt that is not success. */
    public static RefusedException of(ReasonCode receipt) {
        return new RefusedException(
                receipt,
                switch (receipt) {
                    case NO_MATCHING_SUBSCRIBERS -> "nobody subscribes to the topic";
                    case NOT_AUTHORIZED -> "the topic is the broker's own";
                    default -> "there is no room to store the message";
                });
    }

    public ReasonCode reason() {
        return reason;
    }
}
