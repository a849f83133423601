package dev.nightjar.server.api;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.nightjar.api.Message;
import dev.nightjar.api.ReasonCode;
import dev.nightjar.connectors.support.Encodings;
import dev.nightjar.server.http.JsonFields;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/** Reads a message from the JSON of EMQX's publish API. */
final class MessageReader {
    private static final String FORMAT = "payload_format_indicator";
    private static final String EXPIRY = "message_expiry_interval";
    private static final String RESPONSE_TOPIC = "response_topic";
    private static final String CONTENT_TYPE = "content_type";
    private static final String CORRELATION = "correlation_data";
    private static final String CORRELATION_BASE64 = "correlation_data_base64";
    private static final String USER_PROPERTIES = "user_properties";
    private static final String PAIRS = "user_property_pairs";

    static final Set<String> FIELDS =
            Set.of("topic", "payload", "payload_encoding", "encoding", "qos", "retain", "clientid", "properties");

    private static final Set<String> PROPERTIES = Set.of(
            FORMAT, EXPIRY, RESPONSE_TOPIC, CONTENT_TYPE, CORRELATION, CORRELATION_BASE64, USER_PROPERTIES, PAIRS);
    private static final Set<String> PAIR = Set.of("key", "value");

    private MessageReader() {}

    static Message read(JsonFields fields) {
        Message.Builder message = Message.to(PublishRules.allowed(fields.text("topic")))
                .qos((int) fields.number("qos", 0, 2, 0))
                .retain(fields.flag("retain"));
        String payload = fields.text("payload");
        String key = fields.find("payload_encoding") != null ? "payload_encoding" : "encoding";
        switch (Objects.requireNonNullElse(fields.optionalText(key), "plain")) {
            case "plain" -> message.payload(payload);
            case "base64" ->
                message.payload(Encodings.base64(payload)
                        .orElseThrow(() -> PublishRules.rejection(
                                ReasonCode.IMPLEMENTATION_SPECIFIC_ERROR, "decode_base64_payload_failed")));
            default -> throw fields.invalid(key, "must be plain or base64");
        }
        JsonFields properties = fields.object("properties", PROPERTIES);
        if (properties != null) {
            readProperties(properties, message);
        }
        return message.build();
    }

    private static void readProperties(JsonFields properties, Message.Builder message) {
        message.utf8(properties.number(FORMAT, 0, 1, 0) == 1);
        long expiry = properties.number(EXPIRY, 0, PublishRules.MAX_EXPIRY_SECONDS, -1);
        if (expiry >= 0) {
            message.expiry(Duration.ofSeconds(expiry));
        }
        mqttText(properties, RESPONSE_TOPIC).ifPresent(topic -> {
            if (topic.isEmpty() || topic.contains("+") || topic.contains("#")) {
                throw properties.invalid(RESPONSE_TOPIC, "must be a topic without wildcards");
            }
            message.responseTopic(topic);
        });
        mqttText(properties, CONTENT_TYPE).ifPresent(message::contentType);
        mqttText(properties, CORRELATION).ifPresent(text -> message.correlationData(text.getBytes(UTF_8)));
        Optional.ofNullable(properties.optionalText(CORRELATION_BASE64))
                .ifPresent(text -> message.correlationData(Encodings.base64(text)
                        .orElseThrow(() -> properties.invalid(CORRELATION_BASE64, "is not valid base64"))));
        readUserProperties(properties, message);
    }

    private static Optional<String> mqttText(JsonFields properties, String name) {
        String text = properties.optionalText(name);
        if (text != null && text.length() > 0xFFFF / 3 && text.getBytes(UTF_8).length > 0xFFFF) {
            throw properties.invalid(name, "has more than 65,535 bytes");
        }
        return Optional.ofNullable(text);
    }

    /** The list of pairs overrides the object, so that a {@link MessageJson} can be published again unchanged. */
    private static void readUserProperties(JsonFields properties, Message.Builder message) {
        JsonNode pairs = properties.find(PAIRS);
        JsonNode byName = properties.find(USER_PROPERTIES);
        if (pairs != null) {
            if (!pairs.isArray()) {
                throw properties.invalid(PAIRS, "must be an array");
            }
            for (JsonNode item : pairs) {
                JsonFields pair = properties.inner(PAIRS, item, PAIR);
                message.userProperty(pair.text("key"), pair.text("value"));
            }
        } else if (byName != null) {
            if (!byName.isObject()) {
                throw properties.invalid(USER_PROPERTIES, "must be a JSON object");
            }
            byName.properties()
                    .forEach(field -> message.userProperty(
                            field.getKey(), properties.text(USER_PROPERTIES + "." + field.getKey(), field.getValue())));
        }
    }
}
