package dev.nightjar.mqtt.codec;

import dev.nightjar.api.Message;
import dev.nightjar.api.ReasonCode;
import dev.nightjar.api.UserProperty;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** Converts between the API's {@link Message} and the encoded forms. */
public final class Messages {
    private Messages() {}

    public static Message from(MessageView source, long nowMillis) {
        return toBuilder(source, nowMillis).build();
    }

    public static Message.Builder toBuilder(MessageView source, long nowMillis) {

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
        return message;
    }

    /** Returns a message without its expiry. Throws if no client could publish its properties or its topic. */
    public static MessageView toView(Message message) {
        Writer properties = properties(message);
        if (properties.size() > 0) {
            new Properties().scan(properties.data(), 0, properties.size(), PacketType.PUBLISH);
        }
        try {
            return MessageView.of(
                    message.topic(), message.qos(), message.retain(), properties.toBytes(), message.payload());
        } catch (IllegalArgumentException e) {
            throw new ProtocolViolation(ReasonCode.TOPIC_NAME_INVALID, String.valueOf(e.getMessage()));
        }
    }

    /** Returns the Message Expiry Interval, rounded up, or -1 if there is none. */
    public static long expirySeconds(Message message) {
        return message.expiry().map(expiry -> (expiry.toMillis() + 999) / 1000).orElse(-1L);
    }

    /** Returns a message as the retained value of a topic. */
    public static MessageView toRetained(Message message, String topic, long nowMillis) {
        MessageView value =
                MessageView.of(topic, message.qos(), true, properties(message).toBytes(), message.payload());
        value.expireIn(expirySeconds(message), nowMillis);
        return value;
    }

    private static Writer properties(Message message) {
        var properties = new Writer();
        if (message.utf8()) {
            properties.property(Property.PAYLOAD_FORMAT).u8(1);
        }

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
