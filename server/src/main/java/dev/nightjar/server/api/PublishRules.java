package dev.nightjar.server.api;

import dev.nightjar.api.InvalidMessageException;
import dev.nightjar.api.ReasonCode;
import dev.nightjar.mqtt.TopicFilter;
import dev.nightjar.server.http.ApiError;
import java.util.function.Supplier;

/** The checks that all HTTP publish operations share, with EMQX's error responses. */
final class PublishRules {
    static final long MAX_EXPIRY_SECONDS = 0xFFFF_FFFFL;

    private PublishRules() {}

    /** The broker lets in-process senders publish to {@code $SYS}, but HTTP callers must not. */
    static String allowed(String topic) {
        if (TopicFilter.isSystem(topic)) {
            throw new ApiError(403, "FORBIDDEN_TOPIC", "topic is under $SYS, which is the broker's own");
        }
        return topic;
    }

    /** Reports an invalid topic or size as EMQX does. */
    static ApiError rejection(InvalidMessageException invalid) {
        return switch (invalid.reason()) {
            case TOPIC_NAME_INVALID -> rejection(ReasonCode.TOPIC_NAME_INVALID, "topic_name_invalid");
            case PACKET_TOO_LARGE -> rejection(ReasonCode.QUOTA_EXCEEDED, "packet_too_large");
            default -> ApiError.badRequest("properties: " + invalid.getMessage());
        };
    }

    static <T> T checked(Supplier<T> sending) {
        try {
            return sending.get();
        } catch (InvalidMessageException e) {
            throw rejection(e);
        }
    }

    static ApiError rejection(ReasonCode reason, String message) {
        return new ApiError(400, describe(reason, message));
    }

    static ApiError.Body describe(ReasonCode reason, String message) {
        return new ApiError.Body(null, reason.code(), message, null);
    }
}
