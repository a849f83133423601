package dev.nightjar.api;

/** The broker did not accept an in-process publish or subscription, or ended one. */
public final class RefusedException extends NightjarException {
    private final ReasonCode reason;

    public RefusedException(ReasonCode reason, String explanation) {
        super(reason.describe() + ": " + explanation);
        this.reason = reason;
    }

    public ReasonCode reason() {
        return reason;
    }
}
