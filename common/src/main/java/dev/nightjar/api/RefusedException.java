package dev.nightjar.api;

/** The broker did not accept an in-process publish or subscription, or ended one. */
public final class RefusedException extends NightjarException {
    private final ReasonCode reason;

    /** Makes one whose message is the reason in words, followed by the explanation. */
    public RefusedException(ReasonCode reason, String explanation) {
        super(reason.describe() + ": " + explanation);
        this.reason = reason;
    }

    /** Makes one for the acknowledgement of a publish that did not succeed. */
    public static RefusedException of(ReasonCode receipt) {
        return new RefusedException(
                receipt,
                switch (receipt) {
                    case NO_MATCHING_SUBSCRIBERS -> "nobody subscribes to the topic";
                    case NOT_AUTHORIZED -> "the topic is the broker's own";
                    case IMPLEMENTATION_SPECIFIC_ERROR -> "the interceptor failed";
                    default -> "there is no room to store the message";
                });
    }

    /** Returns the reason code that a client would have been sent. */
    public ReasonCode reason() {
        return reason;
    }
}
