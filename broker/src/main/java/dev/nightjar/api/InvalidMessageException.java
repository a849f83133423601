package dev.nightjar.api;

/** A message that no client could publish either. */
public final class InvalidMessageException extends IllegalArgumentException {
    private final ReasonCode reason;

    public InvalidMessageException(ReasonCode reason, String explanation) {
        super(explanation);
        this.reason = reason;
    }

    public ReasonCode reason() {
        return reason;
    }
}
