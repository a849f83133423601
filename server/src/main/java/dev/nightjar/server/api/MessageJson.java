package dev.nightjar.server.api;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.nightjar.api.Message;
import dev.nightjar.api.ReasonCode;
import dev.nightjar.api.UserProperty;
import dev.nightjar.server.http.Fields;
import dev.nightjar.server.http.Json;
import dev.nightjar.server.plumbing.Encodings;
import java.time.Duration;
import java.util.Arrays;
import java.util.Base64;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;

/** A message in the JSON of EMQX's publish API, with what that lacks for repeated user properties and binary correlation data. */
final class MessageJson {
    static final Set<String> FIELDS =
            Set.of("topic", "payload", "payload_encoding", "encoding", "qos", "retain", "clientid", "properties");
    static final long LONGEST_EXPIRY_SECONDS = 0xFFFF_FFFFL;

    private static final String FORMAT = "payload_format_indicator";
    private static final String EXPIRY = "message_expiry_interval";
    private static final String RESPONSE_TOPIC = "response_topic";
    private static final String CONTENT_TYPE = "content_type";
    private static final String CORRELATION = "correlation_data";
    private static final String CORRELATION_BASE64 = "correlation_data_base64";
    private static final String USER_PROPERTIES = "user_properties";
    private static final String PAIRS = "user_property_pairs";
    private static final Set<String> PROPERTIES = Set.of(
            FORMAT, EXPIRY, RESPONSE_TOPIC, CONTENT_TYPE, CORRELATION, CORRELATION_BASE64, USER_PROPERTIES, PAIRS);
    private static final Set<String> PAIR = Set.of("key", "value");

    private MessageJson() {}

    static Message read(Fields fields) {
        Message.Builder message = Message.to(Publishes.allowed(fields.text("topic")))
                .qos((int) fields.number("qos", 0, 2, 0))
                .retain(fields.flag("retain"));
        String payload = fields.text("payload");
        String key = fields.find("payload_encoding") != null ? "payload_encoding" : "encoding";
        switch (Objects.requireNonNullElse(fields.optionalText(key), "plain")) {
            case "plain" -> message.payload(payload);
            case "base64" ->
                message.payload(Encodings.base64(payload)
                        .orElseThrow(() -> Publishes.rejection(
                                ReasonCode.IMPLEMENTATION_SPECIFIC_ERROR, "decode_base64_payload_failed")));
            default -> throw fields.complaint(key, "must be plain or base64");
        }
        Fields properties = fields.object("properties", PROPERTIES);
        if (properties != null) {
            readProperties(properties, message);
        }
        return message.build();
    }

    private static void readProperties(Fields properties, Message.Builder message) {
        message.utf8(properties.number(FORMAT, 0, 1, 0) == 1);
        long expiry = properties.number(EXPIRY, 0, LONGEST_EXPIRY_SECONDS, -1);
        if (expiry >= 0) {
            message.expiry(Duration.ofSeconds(expiry));
        }
        mqttText(properties, RESPONSE_TOPIC).ifPresent(topic -> {
            if (topic.isEmpty() || topic.contains("+") || topic.contains("#")) {
                throw properties.complaint(RESPONSE_TOPIC, "must be a topic without wildcards");
            }
            message.responseTopic(topic);
        });
        mqttText(properties, CONTENT_TYPE).ifPresent(message::contentType);
        mqttText(properties, CORRELATION).ifPresent(text -> message.correlationData(text.getBytes(UTF_8)));
        Optional.ofNullable(properties.optionalText(CORRELATION_BASE64))
                .ifPresent(text -> message.correlationData(Encodings.base64(text)
                        .orElseThrow(() -> properties.complaint(CORRELATION_BASE64, "is not valid base64"))));
        readUserProperties(properties, message);
    }

    private static Optional<String> mqttText(Fields properties, String name) {
        String text = properties.optionalText(name);
        if (text != null && text.length() > 0xFFFF / 3 && text.getBytes(UTF_8).length > 0xFFFF) {
            throw properties.complaint(name, "has more than 65,535 bytes");
        }
        return Optional.ofNullable(text);
    }

    /** The list wins, so that what {@link #write} gives can be sent on as it is. */
    private static void readUserProperties(Fields properties, Message.Builder message) {
        JsonNode pairs = properties.find(PAIRS);
        JsonNode byName = properties.find(USER_PROPERTIES);
        if (pairs != null) {
            if (!pairs.isArray()) {
                throw properties.complaint(PAIRS, "must be an array");
            }
            for (JsonNode item : pairs) {
                Fields pair = properties.inner(PAIRS, item, PAIR);
                message.userProperty(pair.text("key"), pair.text("value"));
            }
        } else if (byName != null) {
            if (!byName.isObject()) {
                throw properties.complaint(USER_PROPERTIES, "must be a JSON object");
            }
            byName.properties()
                    .forEach(field -> message.userProperty(
                            field.getKey(), properties.text(USER_PROPERTIES + "." + field.getKey(), field.getValue())));
        }
    }

    static ObjectNode write(Message message) {
        return writeStart(message, Integer.MAX_VALUE);
    }

    /** Writes at most so many bytes of the payload. */
    static ObjectNode writeStart(Message message, int mostBytes) {
        byte[] whole = message.payload();
        return putPayload(head(message), Arrays.copyOf(whole, Math.min(whole.length, mostBytes)), whole.length);
    }

    /** Writes a message that holds only the start of a payload of this size. */
    static ObjectNode write(Message start, int payloadBytes) {
        return putPayload(head(start), start.payload(), payloadBytes);
    }

    private static ObjectNode head(Message message) {
        return Json.object()
                .put("topic", message.topic())
                .put("qos", message.qos())
                .put("retain", message.retain())
                .set("properties", properties(message));
    }

    /** Writes the payload as text if it is UTF-8, but for a character that was cut, and otherwise as base64. */
    static ObjectNode putPayload(ObjectNode json, byte[] start, int payloadBytes) {
        Optional<String> text = IntStream.rangeClosed(0, start.length < payloadBytes ? 3 : 0)
                .boxed()
                .flatMap(cut -> Encodings.utf8(Arrays.copyOf(start, start.length - cut)).stream())
                .findFirst();
        return json.put("payload", text.orElseGet(() -> Base64.getEncoder().encodeToString(start)))
                .put("payload_encoding", text.isPresent() ? "plain" : "base64")
                .put("payload_size", payloadBytes);
    }

    static ObjectNode properties(Message message) {
        ObjectNode json = Json.object();
        if (message.utf8()) {
            json.put(FORMAT, 1);
        }
        message.expiry().ifPresent(left -> json.put(EXPIRY, left.toSeconds()));
        message.responseTopic().ifPresent(topic -> json.put(RESPONSE_TOPIC, topic));
        message.contentType().ifPresent(type -> json.put(CONTENT_TYPE, type));
        message.correlationData()
                .ifPresent(data -> Encodings.utf8(data)
                        .ifPresentOrElse(
                                text -> json.put(CORRELATION, text), () -> json.put(CORRELATION_BASE64, data)));
        for (UserProperty property : message.userProperties()) {
            json.withObjectProperty(USER_PROPERTIES).put(property.name(), property.value());
            json.withArrayProperty(PAIRS)
                    .addObject()
                    .put("key", property.name())
                    .put("value", property.value());
        }
        return json;
    }
}
