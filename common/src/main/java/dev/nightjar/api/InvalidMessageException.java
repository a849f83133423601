package dev.nightjar.api;

/** A message that no client could publish either. */
public final class InvalidMessageException extends IllegalArgumentException {
    private final ReasonCode reason;
    private final int index;

    /** Makes one for the message at an index of a call. */
    public InvalidMessageException(ReasonCode reason, String explanation, int index) {
        super(explanation);
        this.index = index;
        this.reason = reason;
    }

    /** Returns the reason code that a client would have been disconnected with. */
    public ReasonCode reason() {
        return reason;
    }

    /** Returns its place among the messages of the call, from 0. */
    public int index() {
        return index;
    }
}
