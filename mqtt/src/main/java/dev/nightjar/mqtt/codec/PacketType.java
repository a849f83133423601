package dev.nightjar.mqtt.codec;

import java.util.List;

/** The packet types, as the high four bits of a packet's first byte number them. */
public final class PacketType {
    public static final int CONNECT = 1;
    public static final int CONNACK = 2;
    public static final int PUBLISH = 3;
    public static final int PUBACK = 4;
    public static final int PUBREC = 5;
    public static final int PUBREL = 6;
    public static final int PUBCOMP = 7;
    public static final int SUBSCRIBE = 8;
    public static final int SUBACK = 9;
    public static final int UNSUBSCRIBE = 10;
    public static final int UNSUBACK = 11;
    public static final int PINGREQ = 12;
    public static final int PINGRESP = 13;
    public static final int DISCONNECT = 14;
    public static final int AUTH = 15;

    /** Stands for the will's properties where a packet type is asked for. */
    static final int WILL = 0;

    private static final List<String> NAMES = List.of(
            "the reserved packet type 0",
            "CONNECT",
            "CONNACK",
            "PUBLISH",
            "PUBACK",
            "PUBREC",
            "PUBREL",
            "PUBCOMP",
            "SUBSCRIBE",
            "SUBACK",
            "UNSUBSCRIBE",
            "UNSUBACK",
            "PINGREQ",
            "PINGRESP",
            "DISCONNECT",
            "AUTH");
    private static final int WITH_QOS_1_FLAG = 1 << PUBREL | 1 << SUBSCRIBE | 1 << UNSUBSCRIBE;
    private static final int DUP_FLAG = 0x08;

    private PacketType() {}

    public static String name(int type) {
        return NAMES.get(type);
    }

    /** Returns the first byte of any packet but PUBLISH, whose flags vary. */
    public static int firstByte(int type) {
        return type << 4 | (WITH_QOS_1_FLAG >> type & 1) << 1;
    }

    /** Requires the reserved flags of any packet but PUBLISH [MQTT-2.1.3-1]. */
    public static void checkFlags(int firstByte, Version version) {
        int expected = firstByte(firstByte >> 4);
        // MQTT 3.1 marks a repeated PUBREL, SUBSCRIBE or UNSUBSCRIBE as a duplicate.
        if (firstByte != expected && !(version == Version.V3_1 && firstByte == (expected | DUP_FLAG))) {
            throw ProtocolViolation.malformed(name(firstByte >> 4) + " has wrong flags in its first byte");
        }
    }

    /** Returns a packet without a body. */
    public static byte[] bare(int type) {
        return new byte[] {(byte) firstByte(type), 0};
    }
}
