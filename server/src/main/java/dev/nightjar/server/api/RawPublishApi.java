package dev.nightjar.server.api;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.nightjar.api.InvalidMessageException;
import dev.nightjar.api.Message;
import dev.nightjar.api.ReasonCode;
import dev.nightjar.api.RefusedException;
import dev.nightjar.connectors.support.Encodings;
import dev.nightjar.server.http.ApiError;
import dev.nightjar.server.http.Call;
import dev.nightjar.server.http.Json;
import dev.nightjar.server.http.Operations;
import dev.nightjar.server.http.Permission;
import dev.nightjar.server.http.Reply;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** Azure Event Grid's HTTP Publish: the body is the payload, and headers hold the rest. */
final class RawPublishApi {
    private static final String USER_PROPERTIES = "mqtt-user-properties";

    private RawPublishApi() {}

    static void addTo(Operations api) {
        api.async("POST", "/mqtt/messages", Permission.PUBLISH, RawPublishApi::publish);
    }

    private static CompletableFuture<Reply> publish(Call call) {
        try {
            return call.sender().publish(List.of(read(call))).thenApply(receipts -> {
                if (receipts.getFirst().isFailure()) {
                    throw RefusedException.of(receipts.getFirst());
                }
                return Reply.empty(receipts.getFirst() == ReasonCode.SUCCESS ? 204 : 202);
            });
        } catch (InvalidMessageException e) {
            String why = String.valueOf(e.getMessage());
            throw switch (e.reason()) {
                case TOPIC_NAME_INVALID -> new ApiError(403, "INVALID_TOPIC", why);
                case PACKET_TOO_LARGE -> new ApiError(413, "PAYLOAD_TOO_LARGE", why);
                default -> ApiError.badRequest(why);
            };
        }
    }

    private static Message read(Call call) {
        call.allowOnly("topic", "qos", "retain", "api-version");
        String topic = call.query("topic").orElseThrow(() -> ApiError.badRequest("the parameter topic is required"));
        Message.Builder message = Message.to(PublishRules.allowed(topic))
                .payload(call.body())
                .qos((int) call.number("qos", 0, 1, number(call, "mqtt-qos", 1).orElse(1L)))
                .retain(call.number(
                                "retain", 0, 1, number(call, "mqtt-retain", 1).orElse(0L))
                        == 1)
                .utf8(number(call, "mqtt-payload-format-indicator", 1).orElse(0L) == 1);
        number(call, "mqtt-message-expiry", PublishRules.MAX_EXPIRY_SECONDS)
                .ifPresent(seconds -> message.expiry(Duration.ofSeconds(seconds)));
        header(call, "content-type").ifPresent(message::contentType);
        Optional.ofNullable(call.header("mqtt-response-topic"))
                .ifPresent(text -> message.responseTopic(percentDecoded(text)));
        header(call, "mqtt-correlation-data")
                .ifPresent(text -> message.correlationData(base64("mqtt-correlation-data", text)));
        header(call, USER_PROPERTIES).ifPresent(text -> readUserProperties(call, text, message));
        return message.build();
    }

    private static Optional<String> header(Call call, String name) {
        return Optional.ofNullable(call.header(name)).map(text -> Call.utf8(name, text));
    }

    private static Optional<Long> number(Call call, String name, long max) {
        return header(call, name).map(text -> Call.parseNumber(name, text, 0, max));
    }

    private static String percentDecoded(String text) {
        try {
            return Call.utf8(
                    "mqtt-response-topic", URLDecoder.decode(text.replace("+", "%2B"), StandardCharsets.ISO_8859_1));
        } catch (IllegalArgumentException e) {
            throw ApiError.badRequest("mqtt-response-topic is not valid percent-encoding");
        }
    }

    private static byte[] base64(String name, String text) {
        return Encodings.base64(text).orElseThrow(() -> ApiError.badRequest(name + " is not valid base64"));
    }

    private static void readUserProperties(Call call, String text, Message.Builder message) {
        JsonNode list = Json.parse(
                text.startsWith("[") || text.startsWith("{") ? text.getBytes(UTF_8) : base64(USER_PROPERTIES, text),
                USER_PROPERTIES,
                call::reserve);
        if (!list.isArray()
                || !list.valueStream()
                        .allMatch(item -> item.isObject() && item.valueStream().allMatch(JsonNode::isTextual))) {
            throw ApiError.badRequest(USER_PROPERTIES + " must be an array such as [{\"name\":\"value\"}]");
        }
        list.forEach(item -> item.forEachEntry((name, value) -> message.userProperty(name, value.textValue())));
    }
}
