package dev.nightjar.mqtt.codec;

import dev.nightjar.api.ReasonCode;

/** A client broke the protocol or passed a limit, which ends its connection. */
public final class ProtocolViolation extends RuntimeException {
    private final ReasonCode reason;
    private final String explanation;

    public ProtocolViolation(ReasonCode reason, String explanation) {
        super(explanation, null, false, false);
        this.reason = reason;
        this.explanation = explanation;
    }

    public static ProtocolViolation malformed(String explanation) {
        return new ProtocolViolation(ReasonCode.MALFORMED_PACKET, explanation);
    }

    public static ProtocolViolation protocolError(String explanation) {
        return new ProtocolViolation(ReasonCode.PROTOCOL_ERROR, explanation);
    }

    public ReasonCode reason() {
        return reason;
    }

    public String explanation() {
        return explanation;
    }
}
