package dev.nightjar.mqtt.codec;

import dev.nightjar.api.ReasonCode;

/** A short reply (PUBACK, PUBREC, PUBREL, PUBCOMP or PINGRESP) packed into an int, so that none needs an object. */
public final class Ack {
    public static final int PINGRESP = of(PacketType.PINGRESP, 0, ReasonCode.SUCCESS);

    public static final int MOST_BYTES = 5;

    private Ack() {}

    public static int of(int type, int packetId, ReasonCode reason) {
        return type << 24 | reason.code() << 16 | packetId;
    }

    /** Returns the first answer to a PUBLISH: a PUBREC at QoS 2, and otherwise a PUBACK. */
    public static int forPublish(int qos, int packetId, ReasonCode reason) {
        return of(qos == 2 ? PacketType.PUBREC : PacketType.PUBACK, packetId, reason);
    }

    /** Tells whether it is a PUBACK or a PUBREC. */
    public static boolean answersPublish(int ack) {
        return type(ack) == PacketType.PUBACK || type(ack) == PacketType.PUBREC;
    }

    public static int type(int ack) {
        return ack >> 24;
    }

    public static int reasonCode(int ack) {
        return ack >> 16 & 0xFF;
    }

    public static boolean isFailure(int ack) {
        return reasonCode(ack) >= 0x80;
    }

    public static int packetId(int ack) {
        return ack & 0xFFFF;
    }

    /** Reads a PUBACK, PUBREC, PUBREL or PUBCOMP. */
    public static int read(int type, Reader in, Properties properties, Version version) {
        int packetId = in.packetId();
        int code = in.hasMore() ? readReason(type, in, properties, version) : 0;
        return type << 24 | code << 16 | packetId;
    }

    private static int readReason(int type, Reader in, Properties properties, Version version) {
        if (version != Version.V5) {
            in.expectEnd();
        }
        int code = in.u8();
        properties.readLast(in, type, version);
        boolean answersPublish = type == PacketType.PUBACK || type == PacketType.PUBREC;
        boolean allowed = switch (code) {
            case 0x00 -> true;
            case 0x10, 0x80, 0x83, 0x87, 0x90, 0x91, 0x97, 0x99 -> answersPublish;
            case 0x92 -> !answersPublish;
            default -> false;
        };
        if (!allowed) {
            throw ProtocolViolation.protocolError(
                    "%s cannot have reason code 0x%02X".formatted(PacketType.name(type), code));
        }
        return code;
    }

    /** Writes the shortest form, at most five bytes, and returns the position after it. */
    public static int put(byte[] out, int at, int ack, Version version) {
        int header = PacketType.firstByte(type(ack)) << 8;
        if (ack == PINGRESP) {
            return Bytes.putU16(out, at, header);
        }
        if (reasonCode(ack) == 0 || version != Version.V5) {
            return Bytes.putInt(out, at, (header | 2) << 16 | packetId(ack));
        }
        out[Bytes.putInt(out, at, (header | 3) << 16 | packetId(ack))] = (byte) reasonCode(ack);
        return at + 5;
    }
}
