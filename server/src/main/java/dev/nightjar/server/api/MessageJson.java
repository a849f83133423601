package dev.nightjar.server.api;

import static dev.nightjar.server.api.PropertyNames.CONTENT_TYPE;
import static dev.nightjar.server.api.PropertyNames.CORRELATION;
import static dev.nightjar.server.api.PropertyNames.CORRELATION_BASE64;
import static dev.nightjar.server.api.PropertyNames.EXPIRY;
import static dev.nightjar.server.api.PropertyNames.FORMAT;
import static dev.nightjar.server.api.PropertyNames.PAIRS;
import static dev.nightjar.server.api.PropertyNames.RESPONSE_TOPIC;
import static dev.nightjar.server.api.PropertyNames.USER_PROPERTIES;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.nightjar.api.Message;
import dev.nightjar.api.UserProperty;
import dev.nightjar.server.http.Json;
import dev.nightjar.connectors.support.Encodings;
import java.util.Arrays;
import java.util.Base64;
import java.util.Optional;
import java.util.stream.IntStream;

/** Writes a message in the JSON that {@link MessageReader} reads. */
final class MessageJson {
    private MessageJson() {}

    static ObjectNode write(Message message) {
        return writeStart(message, Integer.MAX_VALUE);
    }

    /** Writes at most so many bytes of the payload. */
    static ObjectNode writeStart(Message message, int maxBytes) {
        byte[] whole = message.payload();
        return putPayload(head(message), Arrays.copyOf(whole, Math.min(whole.length, maxBytes)), whole.length);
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
