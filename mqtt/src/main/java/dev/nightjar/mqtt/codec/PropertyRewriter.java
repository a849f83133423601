package dev.nightjar.mqtt.codec;

import org.jspecify.annotations.Nullable;

/** Makes a copy of a message with other properties. The copy is valid until the next one. */
public final class PropertyRewriter {
    private static final int KEPT_BYTES = 2048;

    private final MessageView copy = new MessageView();
    private final Properties properties = new Properties();
    private Writer tail = new Writer();

    /** Begins a copy, and returns where to write the properties that go before the message's own. */
    public Writer begin() {

        tail.clear();
        return tail;
    }

    /** Drops the references to the last message, which may be large and is not charged to any memory budget here. */
    public void release() {
        copy.clear();
        properties.scan(Bytes.NONE, 0, 0, PacketType.PUBLISH);
        tail = tail.data().length > KEPT_BYTES ? new Writer() : tail;
    }

    public byte @Nullable [] responseTopic(MessageView message) {
        return properties
                .scan(message.data, message.propertiesAt, message.payloadAt, PacketType.PUBLISH)
                .binary(Property.RESPONSE_TOPIC);
    }

    /** Ends the copy. A new response topic replaces the one that {@link #responseTopic} has just found. */
    public MessageView finish(MessageView message, byte @Nullable [] responseTopic, boolean retain) {
        int rest = message.propertiesAt;
        if (responseTopic != null) {
            int at = properties.valueAt(Property.RESPONSE_TOPIC);
            tail.bytes(message.data, rest, at - rest).binary(responseTopic);
            rest = at + 2 + Bytes.getU16(message.data, at);
        }
        if (tail.size() == 0) {
            copy.data = message.data;
            copy.propertiesAt = message.propertiesAt;
            copy.end = message.end;
        } else {
            copy.data = tail.bytes(message.data, rest, message.end - rest).data();
            copy.propertiesAt = 0;
            copy.end = tail.size();
        }
        copy.payloadAt = copy.end - message.payloadLength();
        copy.setTopic(message.topicData, message.topicAt, message.topicLength);
        copy.qos = message.qos;
        copy.retain = retain;
        copy.copyMetadata(message);
        return copy;
    }
}
