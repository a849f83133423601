package dev.nightjar.mqtt.codec;

/** Reads PUBLISH packets in place, one after another, into the same {@link MessageView}. */
public final class PublishDecoder {
    private static final int DUP_BIT = 0x08;

    private final MessageView message = new MessageView();
    private final Properties properties = new Properties();
    private int packetId;
    private boolean fromBroker;

    public static PublishDecoder forClient() {
        var decoder = new PublishDecoder();
        decoder.fromBroker = true;
        return decoder;
    }

    /** Checks a packet without changing it, except for the topic, which is checked as it is matched. */
    public MessageView read(int firstByte, Reader in, Version version) {
        int qos = firstByte >> 1 & 3;
        if (qos == 3) {
            throw ProtocolViolation.malformed("PUBLISH has QoS 3"); // [MQTT-3.3.1-4]
        }
        if (qos == 0 && (firstByte & DUP_BIT) != 0) {
            throw ProtocolViolation.malformed("PUBLISH has DUP set at QoS 0"); // [MQTT-3.3.1-2]
        }
        byte[] data = in.data();
        int topicLength = in.u16();
        int topicAt = in.skip(topicLength);
        packetId = qos == 0 ? 0 : in.packetId();
        properties.read(in, PacketType.PUBLISH, version);

        if (properties.has(Property.SUBSCRIPTION_IDENTIFIER) && !fromBroker) {
            throw ProtocolViolation.protocolError("a client's PUBLISH has a subscription identifier"); // [MQTT-3.3.4-6]
        }
        message.setTopic(data, topicAt, topicLength);
        message.data = data;
        message.qos = qos;
        message.retain = (firstByte & 1) != 0;
        message.payloadAt = in.position();
        message.end = in.end();
        return message;
    }

    /** Leaves only the properties that are forwarded unchanged. This edits the packet, which cannot be read again. */
    public void accept(long nowMillis) {
        message.expireIn(properties.number(Property.MESSAGE_EXPIRY, -1), nowMillis);
        properties.remove(Property.MESSAGE_EXPIRY);
        properties.remove(Property.TOPIC_ALIAS);
        message.propertiesAt = properties.start();
        message.via = Bytes.NONE;
    }

    public int packetId() {
        return packetId;
    }

    public boolean hasAlias() {
        return properties.has(Property.TOPIC_ALIAS);
    }

    public int alias() {
        return (int) properties.number(Property.TOPIC_ALIAS, 0);
    }
}
