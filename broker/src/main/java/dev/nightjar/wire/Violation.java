package dev.nightjar.wire;

import dev.nightjar.api.ReasonCode;

/** A client broke the protocol or passed a limit, which ends its connection. */
public final class Violation extends RuntimeException {
    private final ReasonCode reason;
    private final String explanation;

    public Violation(ReasonCode reason, String explanation) {
        super(explanation, null, false, false);
        this.reason = reason;
        this.explanation = explanation;
    }

    public static Violation malformed(String explanation) {
        return new Violation(ReasonCode.MALFORMED_PACKET, explanation);
    }

    public static Violation protocolError(String explanation) {
        return new Violation(ReasonCode.PROTOCOL_ERROR, explanation);
    }

    public ReasonCode reason() {
        return reason;
    }

    public String explanation() {
        return explanation;
    }
}
