package dev.nightjar.mqtt.codec;

/** Reads PUBLISH packets where they lie, one after another, into the same {@link MessageView}. */
public final class PublishDecoder {
    /** Stands for the alias of a packet that has none. */
    public static final int NO_ALIAS = -1;

    private static final int DUP_BIT = 0x08;

    private final MessageView message = new MessageView();
    private final Properties properties = new Properties();
    private final boolean allowsSubscriptionIdentifiers;
    private int packetId;
    private int alias;

    public PublishDecoder(boolean allowsSubscriptionIdentifiers) {
        this.allowsSubscriptionIdentifiers = allowsSubscriptionIdentifiers;
    }

    /**
     * Checks a packet, except for its topic, which is checked as it is matched. The message has only the properties that are
     * forwarded unchanged, and its lifetime starts now.
     */
    public MessageView read(int firstByte, Reader in, Version version, long nowMillis) {
        int qos = firstByte >> 1 & 3;
        if (qos == 3) {
            throw ProtocolViolation.malformed("PUBLISH has QoS 3"); // [MQTT-3.3.1-4]
        }
        if (qos == 0 && (firstByte & DUP_BIT) != 0) {
            throw ProtocolViolation.malformed("PUBLISH has DUP set at QoS 0"); // [MQTT-3.3.1-2]
        }
        byte[] data = in.data();
        int topicLength = in.u16();
        message.setTopic(data, in.skip(topicLength), topicLength);
        packetId = qos == 0 ? 0 : in.packetId();
        properties.read(in, PacketType.PUBLISH, version);
        if (properties.has(Property.SUBSCRIPTION_IDENTIFIER) && !allowsSubscriptionIdentifiers) {
            throw ProtocolViolation.protocolError("a client's PUBLISH has a subscription identifier"); // [MQTT-3.3.4-6]
        }
        alias = (int) properties.number(Property.TOPIC_ALIAS, NO_ALIAS);
        message.expireIn(properties.number(Property.MESSAGE_EXPIRY, -1), nowMillis);
        properties.remove(Property.MESSAGE_EXPIRY);
        properties.remove(Property.TOPIC_ALIAS);
        message.data = data;
        message.qos = qos;
        message.retain = (firstByte & 1) != 0;
        message.propertiesAt = properties.start();
        message.payloadAt = in.position();
        message.end = in.end();
        message.via = Bytes.NONE;
        message.id = 0;
        return message;
    }

    /** Drops the references to the last packet, which may be large. */
    public void release() {
        message.clear();
        properties.scan(Bytes.NONE, 0, 0, PacketType.PUBLISH);
    }

    /** Returns the packet id of the last packet, which is 0 at QoS 0. */
    public int packetId() {
        return packetId;
    }

    /** Returns the Topic Alias of the last packet, or {@link #NO_ALIAS}. */
    public int alias() {
        return alias;
    }
}
