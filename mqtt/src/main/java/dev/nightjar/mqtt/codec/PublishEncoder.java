package dev.nightjar.mqtt.codec;

/**
 * Writes a message as the PUBLISH for one subscriber. Only the head differs between subscribers; the tail, from the
 * forwarded properties or the payload to the end, is the message's own bytes.
 */
public final class PublishEncoder {
    private PublishEncoder() {}

    /** Returns the packet's Remaining Length. */
    public static int bodySize(MessageView message, DeliveryOptions options, int qos, Version version) {
        int size = (qos == 0 ? 2 : 4) + message.topicLength + message.payloadLength();
        if (version != Version.V5) {
            return size;
        }
        int properties = propertiesSize(message, options);
        return size + Bytes.varintSize(properties) + properties;
    }

    /** Returns where in {@link MessageView#data()} the tail begins. */
    public static int tailAt(MessageView message, Version version) {
        return version == Version.V5 ? message.propertiesAt : message.payloadAt;
    }

    public static int firstByte(MessageView message, DeliveryOptions options, int qos, boolean duplicate) {
        int retain = message.retain && options.retainAsPublished() ? 1 : 0;
        return PacketType.PUBLISH << 4 | (duplicate ? 8 : 0) | qos << 1 | retain;
    }

    /** Writes the topic and, unless it is 0, the packet id. */
    public static int putAddress(byte[] out, int at, MessageView message, int packetId) {
        at = Bytes.putU16(out, at, message.topicLength);
        at = Bytes.put(out, at, message.topicData, message.topicAt, message.topicLength);
        return packetId == 0 ? at : Bytes.putU16(out, at, packetId);
    }

    /** Writes the length of all properties, and those that the broker adds. */
    public static int putOwnProperties(
            byte[] out, int at, MessageView message, DeliveryOptions options, long nowMillis) {
        at = Bytes.putVarint(out, at, propertiesSize(message, options));
        if (message.expiresAt != MessageView.NEVER) {
            out[at] = (byte) Property.MESSAGE_EXPIRY.id;
            at = Bytes.putInt(out, at + 1, (int) message.secondsLeft(nowMillis));
        }
        return options.identifiersSize() == 0 ? at : options.putIdentifiers(out, at);
    }

    private static int propertiesSize(MessageView message, DeliveryOptions options) {
        int expiry = message.expiresAt == MessageView.NEVER ? 0 : 5;
        return message.payloadAt - message.propertiesAt + expiry + options.identifiersSize();
    }
}
