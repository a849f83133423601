package dev.nightjar.mqtt.codec;

import org.jspecify.annotations.Nullable;

/**
 * A DISCONNECT packet.
 *
 * @param sessionExpirySeconds the new Session Expiry Interval, or -1 to keep the one from CONNECT
 */
public record Disconnect(
        int reasonCode, long sessionExpirySeconds, @Nullable String explanation) {
    public static Disconnect read(Reader in, Properties properties, Version version) {
        if (version != Version.V5) {
            in.expectEnd();
        }
        int code = in.hasMore() ? in.u8() : 0;
        if (code != 0x00 && code != 0x04 && (code < 0x80 || code > 0xA2)) {
            throw ProtocolViolation.protocolError("DISCONNECT cannot have reason code 0x%02X".formatted(code));
        }
        properties.readLast(in, PacketType.DISCONNECT, version);
        return new Disconnect(
                code, properties.number(Property.SESSION_EXPIRY, -1), properties.string(Property.REASON_STRING));
    }
}
