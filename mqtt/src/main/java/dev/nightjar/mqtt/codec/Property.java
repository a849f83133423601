package dev.nightjar.mqtt.codec;

import static dev.nightjar.mqtt.codec.PacketType.AUTH;
import static dev.nightjar.mqtt.codec.PacketType.CONNACK;
import static dev.nightjar.mqtt.codec.PacketType.CONNECT;
import static dev.nightjar.mqtt.codec.PacketType.DISCONNECT;
import static dev.nightjar.mqtt.codec.PacketType.PUBACK;
import static dev.nightjar.mqtt.codec.PacketType.PUBCOMP;
import static dev.nightjar.mqtt.codec.PacketType.PUBLISH;
import static dev.nightjar.mqtt.codec.PacketType.PUBREC;
import static dev.nightjar.mqtt.codec.PacketType.PUBREL;
import static dev.nightjar.mqtt.codec.PacketType.SUBACK;
import static dev.nightjar.mqtt.codec.PacketType.SUBSCRIBE;
import static dev.nightjar.mqtt.codec.PacketType.UNSUBACK;
import static dev.nightjar.mqtt.codec.PacketType.UNSUBSCRIBE;
import static dev.nightjar.mqtt.codec.PacketType.WILL;

import java.util.Arrays;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The MQTT 5 properties: identifier, type of value, and the packets that may carry each. */
public enum Property {
    PAYLOAD_FORMAT(0x01, Kind.FLAG, PUBLISH, WILL),
    MESSAGE_EXPIRY(0x02, Kind.U32, PUBLISH, WILL),
    CONTENT_TYPE(0x03, Kind.STRING, PUBLISH, WILL),
    RESPONSE_TOPIC(0x08, Kind.TOPIC, PUBLISH, WILL),
    CORRELATION_DATA(0x09, Kind.BINARY, PUBLISH, WILL),
    SUBSCRIPTION_IDENTIFIER(0x0B, Kind.VARINT, PUBLISH, SUBSCRIBE),
    SESSION_EXPIRY(0x11, Kind.U32, CONNECT, CONNACK, DISCONNECT),
    ASSIGNED_CLIENT_IDENTIFIER(0x12, Kind.STRING, CONNACK),
    SERVER_KEEP_ALIVE(0x13, Kind.U16, CONNACK),
    AUTHENTICATION_METHOD(0x15, Kind.STRING, CONNECT, CONNACK, AUTH),
    AUTHENTICATION_DATA(0x16, Kind.BINARY, CONNECT, CONNACK, AUTH),
    REQUEST_PROBLEM_INFORMATION(0x17, Kind.FLAG, CONNECT),
    WILL_DELAY(0x18, Kind.U32, WILL),
    REQUEST_RESPONSE_INFORMATION(0x19, Kind.FLAG, CONNECT),
    RESPONSE_INFORMATION(0x1A, Kind.STRING, CONNACK),
    SERVER_REFERENCE(0x1C, Kind.STRING, CONNACK, DISCONNECT),
    REASON_STRING(0x1F, Kind.STRING, CONNACK, PUBACK, PUBREC, PUBREL, PUBCOMP, SUBACK, UNSUBACK, DISCONNECT, AUTH),
    RECEIVE_MAXIMUM(0x21, Kind.U16, CONNECT, CONNACK),
    TOPIC_ALIAS_MAXIMUM(0x22, Kind.U16, CONNECT, CONNACK),
    TOPIC_ALIAS(0x23, Kind.U16, PUBLISH),
    MAXIMUM_QOS(0x24, Kind.FLAG, CONNACK),
    RETAIN_AVAILABLE(0x25, Kind.FLAG, CONNACK),
    USER_PROPERTY(
            0x26,
            Kind.PAIR,
            CONNECT,
            CONNACK,
            PUBLISH,
            WILL,
            PUBACK,
            PUBREC,
            PUBREL,
            PUBCOMP,
            SUBSCRIBE,
            SUBACK,
            UNSUBSCRIBE,
            UNSUBACK,
            DISCONNECT,
            AUTH),
    MAXIMUM_PACKET_SIZE(0x27, Kind.U32, CONNECT, CONNACK),
    WILDCARDS_AVAILABLE(0x28, Kind.FLAG, CONNACK),
    SUBSCRIPTION_IDENTIFIERS_AVAILABLE(0x29, Kind.FLAG, CONNACK),
    SHARED_SUBSCRIPTIONS_AVAILABLE(0x2A, Kind.FLAG, CONNACK);

    enum Kind {
        FLAG,
        U16,
        U32,
        VARINT,
        STRING,
        TOPIC,
        BINARY,
        PAIR
    }

    static final int ID_LIMIT = 0x2B;
    private static final @Nullable Property[] BY_ID = new Property[ID_LIMIT];

    static {
        for (Property property : values()) {
            BY_ID[property.id] = property;
        }
    }

    final int id;
    final Kind kind;
    final String label;
    private final int packets;

    Property(int id, Kind kind, int... packets) {
        this.id = id;
        this.kind = kind;
        this.packets = Arrays.stream(packets).map(type -> 1 << type).sum();
        this.label = "the " + name().toLowerCase(Locale.ROOT).replace('_', ' ');
    }

    /** Returns the property with this identifier, if the packet may carry it. */
    static Property of(int id, int packetType) {
        Property property = id < ID_LIMIT ? BY_ID[id] : null;
        if (property == null || (property.packets >> packetType & 1) == 0) {
            String place = packetType == WILL ? "a will" : PacketType.name(packetType);
            throw ProtocolViolation.malformed("%s cannot carry property 0x%02X".formatted(place, id));
        }
        return property;
    }
}
