package dev.nightjar.mqtt.codec;

import dev.nightjar.api.Message;
import dev.nightjar.api.UserProperty;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** Converts between the API's {@link Message} and the encoded forms. */
public final class Messages {
    private Messages() {}

    public static Message from(MessageView source, long nowMillis) {

        var properties = new Properties().scan(source.data, source.propertiesAt, source.payloadAt, PacketType.PUBLISH);
        var message = Message.to(source.topic())
                .payload(source.payload())
                .qos(source.qos)
                .retain(source.retain)
                .utf8(properties.number(Property.PAYLOAD_FORMAT, 0) == 1);
        if (source.expiresAt != MessageView.NEVER) {
            message.expiry(Duration.ofSeconds(source.secondsLeft(nowMillis)));
        }
        Optional.ofNullable(properties.string(Property.CONTENT_TYPE)).ifPresent(message::contentType);
        Optional.ofNullable(properties.string(Property.RESPONSE_TOPIC)).ifPresent(message::responseTopic);
        Optional.ofNullable(properties.binary(Property.CORRELATION_DATA)).ifPresent(message::correlationData);
        properties.userProperties().forEach(property -> message.userProperty(property.name(), property.value()));
        return message.build();
    }

    /** Writes an MQTT 5 PUBLISH. */
    public static byte[] toPacket(Message message, int packetId) {
        Writer properties = properties(message, true);
        byte[] payload = message.payload();
        var body =
                new Writer(8 + message.topic().length() + properties.size() + payload.length).string(message.topic());
        if (message.qos() > 0) {
            body.u16(packetId);
        }
        return body.properties(properties)
                .bytes(payload)
                .toPacket(PacketType.PUBLISH << 4 | message.qos() << 1 | (message.retain() ? 1 : 0));
    }

    /** Returns a message as the retained value of a topic. */
    public static MessageView toRetained(Message message, String topic, long nowMillis) {
        MessageView value = MessageView.of(
                topic, message.qos(), true, properties(message, false).toBytes(), message.payload());
        value.expireIn(message.expiry().map(Duration::toSeconds).orElse(-1L), nowMillis);
        return value;
    }

    private static Writer properties(Message message, boolean withExpiry) {
        var properties = new Writer();
        if (message.utf8()) {
            properties.property(Property.PAYLOAD_FORMAT).u8(1);
        }
        message.expiry()
                .filter(expiry -> withExpiry)
                .ifPresent(
                        expiry -> properties.property(Property.MESSAGE_EXPIRY).u32((expiry.toMillis() + 999) / 1000));
        message.contentType()
                .ifPresent(type -> properties.property(Property.CONTENT_TYPE).string(type));
        message.responseTopic()
                .ifPresent(topic -> properties.property(Property.RESPONSE_TOPIC).string(topic));
        message.correlationData()
                .ifPresent(
                        data -> properties.property(Property.CORRELATION_DATA).binary(data));
        for (UserProperty property : message.userProperties()) {
            properties.userProperty(property.name(), property.value());
        }
        return properties;
    }

    /** Returns the identifiers of the subscriptions that brought a message to a client. */
    public static List<Integer> subscriptionIdentifiers(MessageView source) {
        return new Properties()
                .scan(source.data, source.propertiesAt, source.payloadAt, PacketType.PUBLISH)
                .all(Property.SUBSCRIPTION_IDENTIFIER, Reader::varint);
    }
}
