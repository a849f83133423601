package dev.nightjar.mqtt.codec;

import static java.util.Objects.requireNonNull;

import dev.nightjar.api.ReasonCode;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Writes the broker's control packets in the form that one client can receive. Properties that would make a packet exceed
 * its Maximum Packet Size are left out [MQTT-3.1.2-24].
 */
public record ReplyEncoder(Version version, int maximumPacketSize, boolean wantsProblemInformation) {
    private static final Map<Version, ReplyEncoder> USUAL = Stream.of(Version.values())
            .collect(Collectors.toUnmodifiableMap(
                    version -> version, version -> new ReplyEncoder(version, Connect.LARGEST_PACKET, true)));

    /** Returns a client that asks for nothing special. */
    public static ReplyEncoder of(Version version) {
        return requireNonNull(USUAL.get(version));
    }

    public static ReplyEncoder of(Version version, int maximumPacketSize, boolean wantsProblemInformation) {
        return maximumPacketSize == Connect.LARGEST_PACKET && wantsProblemInformation
                ? of(version)
                : new ReplyEncoder(version, maximumPacketSize, wantsProblemInformation);
    }

    /** Writes a successful CONNACK. Optional properties come in the order of their importance. */
    public byte[] connack(boolean sessionPresent, Writer required, List<Writer> optional) {
        var head = new Writer().flag(sessionPresent && version != Version.V3_1).u8(0);
        return packet(PacketType.CONNACK, head, required, optional, Bytes.NONE);
    }

    /** Writes a CONNACK that refuses, or nothing where a version before 5 has no code for the reason. */
    public byte[] refusal(ReasonCode reason, String explanation) {
        int code = version == Version.V5 ? connackCode(reason) : returnCode(reason);
        return code < 0
                ? Bytes.NONE
                : explained(PacketType.CONNACK, new Writer().u8(0).u8(code), explanation, Bytes.NONE);
    }

    private static int connackCode(ReasonCode reason) {
        return (reason == ReasonCode.SERVER_SHUTTING_DOWN ? ReasonCode.SERVER_UNAVAILABLE : reason).code();
    }

    private static int returnCode(ReasonCode reason) {
        return switch (reason) {
            case UNSUPPORTED_PROTOCOL_VERSION -> 1;
            case CLIENT_IDENTIFIER_NOT_VALID -> 2;
            case SERVER_UNAVAILABLE, SERVER_BUSY, SERVER_SHUTTING_DOWN, QUOTA_EXCEEDED, CONNECTION_RATE_EXCEEDED -> 3;
            case BAD_USER_NAME_OR_PASSWORD -> 4;
            case NOT_AUTHORIZED, BANNED -> 5;
            default -> -1;
        };
    }

    /** Writes a DISCONNECT, which a server cannot send before MQTT 5. */
    public byte[] disconnect(ReasonCode reason, String explanation) {
        // These codes exist only in CONNACK.
        ReasonCode sent = switch (reason) {
            case BAD_USER_NAME_OR_PASSWORD, BANNED, CLIENT_IDENTIFIER_NOT_VALID -> ReasonCode.NOT_AUTHORIZED;
            case SERVER_UNAVAILABLE -> ReasonCode.UNSPECIFIED_ERROR;
            default -> reason;
        };
        return version == Version.V5
                ? explained(PacketType.DISCONNECT, new Writer().u8(sent.code()), explanation, Bytes.NONE)
                : Bytes.NONE;
    }

    public byte[] auth(ReasonCode reason, Writer properties) {
        return packet(PacketType.AUTH, new Writer().u8(reason.code()), properties, List.of(), Bytes.NONE);
    }

    /** Writes a PUBACK or PUBREC that refuses, with a reason string. */
    public byte[] refusedPublish(int ack, String explanation) {
        var head = new Writer().u16(Ack.packetId(ack)).u8(Ack.reasonCode(ack));
        return explained(Ack.type(ack), head, wantsProblemInformation ? explanation : null, Bytes.NONE);
    }

    public byte[] suback(int packetId, byte[] reasonCodes, @Nullable String explanation) {
        byte[] codes = reasonCodes.clone();
        for (int i = 0; i < codes.length && version != Version.V5; i++) {
            codes[i] = codes[i] < 0 ? (byte) 0x80 : codes[i];
        }
        return explained(
                PacketType.SUBACK, new Writer().u16(packetId), wantsProblemInformation ? explanation : null, codes);
    }

    public byte[] unsuback(int packetId, byte[] reasonCodes) {
        return explained(
                PacketType.UNSUBACK,
                new Writer().u16(packetId),
                null,
                version == Version.V5 ? reasonCodes : Bytes.NONE);
    }

    private byte[] explained(int type, Writer head, @Nullable String explanation, byte[] payload) {
        List<Writer> optional = explanation == null
                ? List.of()
                : List.of(new Writer().property(Property.REASON_STRING).string(explanation));
        return packet(type, head, new Writer(), optional, payload);
    }

    private byte[] packet(int type, Writer head, Writer properties, List<Writer> optional, byte[] payload) {
        if (version == Version.V5) {
            for (Writer property : optional) {
                int size = properties.size() + property.size();
                if (FixedHeader.packetSize(head.size() + Bytes.varintSize(size) + size + payload.length)
                        <= maximumPacketSize) {
                    properties.bytes(property);
                }
            }
            head.properties(properties);
        }
        return head.bytes(payload).toPacket(PacketType.firstByte(type));
    }
}
