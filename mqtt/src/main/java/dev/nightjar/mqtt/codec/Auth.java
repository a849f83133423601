package dev.nightjar.mqtt.codec;

import dev.nightjar.api.ReasonCode;
import java.util.Objects;

/** An AUTH packet from a client. */
public record Auth(ReasonCode reason, String method, byte[] data) {
    public static Auth read(Reader in, Properties properties, Version version) {
        if (version != Version.V5) {
            throw ProtocolViolation.malformed("there is no AUTH packet before MQTT 5");
        }
        int code = in.hasMore() ? in.u8() : 0;
        properties.readLast(in, PacketType.AUTH, version);
        ReasonCode reason = ReasonCode.of(code);
        if (reason != ReasonCode.CONTINUE_AUTHENTICATION && reason != ReasonCode.REAUTHENTICATE) {
            throw ProtocolViolation.protocolError("a client's AUTH cannot have reason code 0x%02X".formatted(code));
        }
        String method = properties.string(Property.AUTHENTICATION_METHOD);
        if (method == null) {
            throw ProtocolViolation.protocolError("AUTH has no authentication method");
        }
        return new Auth(
                reason,
                method,
                Objects.requireNonNullElse(properties.binary(Property.AUTHENTICATION_DATA), Bytes.NONE));
    }
}
