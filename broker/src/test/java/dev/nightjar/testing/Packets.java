package dev.nightjar.testing;

import static io.netty.handler.codec.mqtt.MqttProperties.AUTHENTICATION_DATA;
import static io.netty.handler.codec.mqtt.MqttProperties.AUTHENTICATION_METHOD;
import static io.netty.handler.codec.mqtt.MqttProperties.CONTENT_TYPE;
import static io.netty.handler.codec.mqtt.MqttProperties.CORRELATION_DATA;
import static io.netty.handler.codec.mqtt.MqttProperties.NO_PROPERTIES;
import static io.netty.handler.codec.mqtt.MqttProperties.PAYLOAD_FORMAT_INDICATOR;
import static io.netty.handler.codec.mqtt.MqttProperties.PUBLICATION_EXPIRY_INTERVAL;
import static io.netty.handler.codec.mqtt.MqttProperties.RESPONSE_TOPIC;
import static io.netty.handler.codec.mqtt.MqttProperties.SUBSCRIPTION_IDENTIFIER;
import static io.netty.handler.codec.mqtt.MqttProperties.USER_PROPERTY;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.nightjar.api.Message;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.handler.codec.mqtt.MqttConnAckVariableHeader;
import io.netty.handler.codec.mqtt.MqttFixedHeader;
import io.netty.handler.codec.mqtt.MqttMessage;
import io.netty.handler.codec.mqtt.MqttMessageBuilders;
import io.netty.handler.codec.mqtt.MqttMessageIdAndPropertiesVariableHeader;
import io.netty.handler.codec.mqtt.MqttMessageIdVariableHeader;
import io.netty.handler.codec.mqtt.MqttMessageType;
import io.netty.handler.codec.mqtt.MqttProperties;
import io.netty.handler.codec.mqtt.MqttProperties.BinaryProperty;
import io.netty.handler.codec.mqtt.MqttProperties.IntegerProperty;
import io.netty.handler.codec.mqtt.MqttProperties.MqttProperty;
import io.netty.handler.codec.mqtt.MqttProperties.StringProperty;
import io.netty.handler.codec.mqtt.MqttProperties.UserProperties;
import io.netty.handler.codec.mqtt.MqttPubReplyMessageVariableHeader;
import io.netty.handler.codec.mqtt.MqttPublishMessage;
import io.netty.handler.codec.mqtt.MqttPublishVariableHeader;
import io.netty.handler.codec.mqtt.MqttQoS;
import io.netty.handler.codec.mqtt.MqttReasonCodeAndPropertiesVariableHeader;
import io.netty.handler.codec.mqtt.MqttSubscribeMessage;
import io.netty.handler.codec.mqtt.MqttSubscriptionOption;
import java.time.Duration;
import java.util.stream.Stream;

/** Packets as netty-codec-mqtt has them, so that tests share no wire code with the broker. */
public final class Packets {
    public static final int NO_LOCAL = 0x04;
    public static final int RETAIN_AS_PUBLISHED = 0x08;
    public static final int RETAINED_IF_NEW = 0x10;
    public static final int NO_RETAINED = 0x20;

    private Packets() {}

    public static Message message(String topic, String payload, int qos) {
        return Message.to(topic).payload(payload).qos(qos).build();
    }

    public static Message retained(String topic, String payload, int qos) {
        return Message.to(topic).payload(payload).qos(qos).retain(true).build();
    }

    public static MqttPublishMessage publish(Message message, int packetId, boolean duplicate) {
        return publish(message, packetId, duplicate, properties(message));
    }

    public static MqttPublishMessage publish(
            Message message, int packetId, boolean duplicate, MqttProperties properties) {
        var header = new MqttFixedHeader(
                MqttMessageType.PUBLISH, duplicate, MqttQoS.valueOf(message.qos()), message.retain(), 0);
        return new MqttPublishMessage(
                header,
                new MqttPublishVariableHeader(message.topic(), packetId, properties),
                Unpooled.wrappedBuffer(message.payload()));
    }

    public static MqttProperties properties(Message message) {
        var properties = new MqttProperties();
        if (message.utf8()) {
            properties.add(new IntegerProperty(PAYLOAD_FORMAT_INDICATOR, 1));
        }
        message.contentType().ifPresent(type -> properties.add(new StringProperty(CONTENT_TYPE, type)));
        message.expiry()
                .ifPresent(expiry ->
                        properties.add(new IntegerProperty(PUBLICATION_EXPIRY_INTERVAL, (int) expiry.toSeconds())));
        message.responseTopic().ifPresent(topic -> properties.add(new StringProperty(RESPONSE_TOPIC, topic)));
        message.correlationData().ifPresent(data -> properties.add(new BinaryProperty(CORRELATION_DATA, data)));
        message.userProperties()
                .forEach(pair -> properties.add(new MqttProperties.UserProperty(pair.name(), pair.value())));
        return properties;
    }

    public static Message toMessage(MqttPublishMessage packet) {
        var message = Message.to(packet.variableHeader().topicName())
                .payload(ByteBufUtil.getBytes(packet.payload()))
                .qos(packet.fixedHeader().qosLevel().value())
                .retain(packet.fixedHeader().isRetain());
        for (MqttProperty<?> property : packet.variableHeader().properties().listAll()) {
            switch (property.propertyId()) {
                case PAYLOAD_FORMAT_INDICATOR -> message.utf8(property.value().equals(1));
                case CONTENT_TYPE -> message.contentType((String) property.value());
                case PUBLICATION_EXPIRY_INTERVAL ->
                    message.expiry(Duration.ofSeconds(Integer.toUnsignedLong((Integer) property.value())));
                case RESPONSE_TOPIC -> message.responseTopic((String) property.value());
                case CORRELATION_DATA -> message.correlationData((byte[]) property.value());
                case USER_PROPERTY ->
                    ((UserProperties) property).value().forEach(pair -> message.userProperty(pair.key, pair.value));
                case SUBSCRIPTION_IDENTIFIER -> {}
                default -> throw new AssertionError("a subscriber was sent property " + property);
            }
        }
        return message.build();
    }

    public static MqttMessage ack(MqttMessageType type, int packetId, int reasonCode) {
        var header = new MqttFixedHeader(
                type, false, type == MqttMessageType.PUBREL ? MqttQoS.AT_LEAST_ONCE : MqttQoS.AT_MOST_ONCE, false, 0);
        return new MqttMessage(
                header, new MqttPubReplyMessageVariableHeader(packetId, (byte) reasonCode, NO_PROPERTIES));
    }

    public static MqttSubscribeMessage subscribe(int packetId, int options, int identifier, String... filters) {
        var properties = new MqttProperties();
        if (identifier != 0) {
            properties.add(new IntegerProperty(SUBSCRIPTION_IDENTIFIER, identifier));
        }
        var option = new MqttSubscriptionOption(
                MqttQoS.valueOf(options & 3),
                (options & NO_LOCAL) != 0,
                (options & RETAIN_AS_PUBLISHED) != 0,
                MqttSubscriptionOption.RetainedHandlingPolicy.valueOf(options >> 4));
        var builder = MqttMessageBuilders.subscribe().messageId(packetId).properties(properties);
        Stream.of(filters).forEach(filter -> builder.addSubscription(filter, option));
        return builder.build();
    }

    public static MqttProperties authentication(String method, String data) {
        var properties = new MqttProperties();
        properties.add(new StringProperty(AUTHENTICATION_METHOD, method));
        properties.add(new BinaryProperty(AUTHENTICATION_DATA, data.getBytes(UTF_8)));
        return properties;
    }

    public static MqttMessage auth(int reasonCode, String method, String data) {
        return MqttMessageBuilders.auth()
                .reasonCode((byte) reasonCode)
                .properties(authentication(method, data))
                .build();
    }

    public static int packetId(MqttMessage packet) {
        return packet.variableHeader() instanceof MqttPublishVariableHeader header
                ? header.packetId()
                : ((MqttMessageIdVariableHeader) packet.variableHeader()).messageId();
    }

    public static int reasonCode(MqttMessage packet) {
        Object header = packet.variableHeader();
        if (header instanceof MqttConnAckVariableHeader connack) {
            return connack.connectReturnCode().byteValue() & 0xFF;
        }
        if (header instanceof MqttReasonCodeAndPropertiesVariableHeader reasoned) {
            return reasoned.reasonCode() & 0xFF;
        }
        return header instanceof MqttPubReplyMessageVariableHeader reply ? reply.reasonCode() & 0xFF : 0;
    }

    /** Returns a property's value, or null. */
    public static Object property(MqttMessage packet, int id) {
        Object header = packet.variableHeader();
        MqttProperties properties = header instanceof MqttConnAckVariableHeader connack
                ? connack.properties()
                : header instanceof MqttReasonCodeAndPropertiesVariableHeader reasoned
                        ? reasoned.properties()
                        : header instanceof MqttPubReplyMessageVariableHeader reply
                                ? reply.properties()
                                : ((MqttMessageIdAndPropertiesVariableHeader) header).properties();
        MqttProperty<?> property = properties.getProperty(id);
        return property == null ? null : property.value();
    }
}
