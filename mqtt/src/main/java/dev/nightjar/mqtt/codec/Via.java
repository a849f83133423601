package dev.nightjar.mqtt.codec;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.nightjar.api.UserProperty;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.UUID;

/**
 * The brokers that a message has passed, so that it cannot circle. Between two Nightjars that have both offered it, they
 * travel as each message's first user property. No other client sees them.
 */
public final class Via {
    private static final String NAME = "nightjar-via";
    private static final int ID_BYTES = 12;
    private static final int MOST_HOPS = 32;
    private static final byte[] HEAD =
            new Writer().property(Property.USER_PROPERTY).string(NAME).toBytes();

    private volatile byte[] own = name(UUID.randomUUID().getLeastSignificantBits());

    private static byte[] name(long id) {
        return HexFormat.of().toHexDigits(id, ID_BYTES).getBytes(UTF_8);
    }

    /** Makes this process use the name that it shares with the other nodes of its cluster. */
    public void share(long id) {
        own = name(id);
    }

    /** Returns the property with which CONNECT and CONNACK offer it. */
    public static Writer offer() {
        return new Writer().bytes(HEAD).string("1");
    }

    static boolean isOffered(Properties properties) {
        return properties.userProperties().contains(new UserProperty(NAME, "1"));
    }

    /** Begins the properties of a message that leaves this broker. */
    public void write(MessageView message, Writer properties) {
        properties
                .bytes(HEAD)
                .u16(message.via.length + ID_BYTES)
                .bytes(message.via)
                .bytes(own);
    }

    /** Takes the property out of an arriving message, and tells whether the message is new to this broker. */
    public boolean admit(MessageView message) {
        int at = message.propertiesAt + HEAD.length + 2;
        if (at > message.payloadAt || !Bytes.same(message.data, message.propertiesAt, HEAD, 0, HEAD.length)) {
            return true;
        }
        int end = at + Bytes.getU16(message.data, at - 2);
        for (int hop = at; hop + ID_BYTES <= end; hop += ID_BYTES) {
            if (Bytes.same(message.data, hop, own, 0, ID_BYTES)) {
                return false;
            }
        }
        message.via = Arrays.copyOfRange(message.data, at, end);
        message.propertiesAt = end;
        return end - at <= MOST_HOPS * ID_BYTES;
    }
}
