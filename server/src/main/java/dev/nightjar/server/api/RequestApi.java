package dev.nightjar.server.api;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.nightjar.api.Message;
import dev.nightjar.api.ReasonCode;
import dev.nightjar.api.RefusedException;
import dev.nightjar.api.ReplyTopic;
import dev.nightjar.api.Response;
import dev.nightjar.connectors.JsonField;
import dev.nightjar.server.http.ApiError;
import dev.nightjar.server.http.Call;
import dev.nightjar.server.http.JsonFields;
import dev.nightjar.server.http.JsonRows;
import dev.nightjar.server.http.Operations;
import dev.nightjar.server.http.Permission;
import dev.nightjar.server.http.Reply;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeoutException;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Publishes an MQTT request for an HTTP caller, and waits for the replies. */
final class RequestApi {
    static final long MAX_TIMEOUT_MILLIS = 600_000;
    static final int MAX_REPLIES = 100_000;

    private static final long DEFAULT_TIMEOUT_MILLIS = 5000;
    private static final long REPLY_COPIES = 3;
    private static final Set<String> FIELDS = Stream.concat(
                    MessageReader.FIELDS.stream(), Stream.of("timeout_ms", "max_replies", "reply_topic", "match_field"))
            .collect(Collectors.toSet());

    record ReplyJson(@JsonUnwrapped MessageJson message, double roundTripMs) {}

    record RepliesJson(JsonRows replies) {}

    private RequestApi() {}

    static void addTo(Operations api) {
        api.async("POST", "/api/v5/request", Permission.PUBLISH, RequestApi::request);
    }

    private static CompletableFuture<Reply> request(Call call) {
        var fields = new JsonFields(call.json(), "", FIELDS);
        Message message = MessageReader.read(fields);
        if (message.retain()) {
            throw fields.invalid("retain", "must be false, since nobody would await a later subscriber's reply");
        }
        var timeout = Duration.ofMillis(fields.number("timeout_ms", 1, MAX_TIMEOUT_MILLIS, DEFAULT_TIMEOUT_MILLIS));
        int maxReplies = (int) fields.number("max_replies", 1, MAX_REPLIES, 0);
        Optional<ReplyTopic> replyTopic = replyTopic(call, fields);
        call.checkMayWait();
        return PublishRules.checked(() -> replyTopic.isEmpty()
                        ? call.sender().request(message, Math.max(1, maxReplies), timeout)
                        : call.sender().request(message, replyTopic.get(), Math.max(1, maxReplies), timeout))
                .handle((responses, failure) -> {
                    if (failure != null) {
                        throw toApiError(failure);
                    }
                    if (maxReplies == 0) {
                        call.reserve(
                                REPLY_COPIES * responses.getFirst().message().payload().length);
                        return Reply.json(200, toJson(responses.getFirst()));
                    }
                    JsonRows replies = call.rows().addAll(responses.stream().map(RequestApi::toJson));
                    return Reply.json(200, new RepliesJson(replies));
                });
    }

    private static Optional<ReplyTopic> replyTopic(Call call, JsonFields fields) {
        String topic = fields.optionalText("reply_topic");
        String field = fields.optionalText("match_field");
        if (topic == null && field != null) {
            throw fields.invalid("match_field", "needs reply_topic");
        }
        if (topic != null && !Permission.VIEW.isGrantedTo(call.key().role())) {
            throw new ApiError(
                    403,
                    "UNAUTHORIZED_ROLE",
                    "reply_topic can read any topic, so it needs an administrator's key, which may be limited to the scope publish");
        }
        return Optional.ofNullable(topic)
                .map(name -> field == null ? ReplyTopic.of(name) : new ReplyTopic(name, new JsonField(field)));
    }

    private static ReplyJson toJson(Response response) {
        return new ReplyJson(
                MessageJson.of(response.message(), Integer.MAX_VALUE),
                response.roundTrip().toNanos() / 1e6);
    }

    private static RuntimeException toApiError(Throwable failure) {
        String why = String.valueOf(failure.getMessage());
        if (failure instanceof RefusedException refused && refused.reason() == ReasonCode.NO_MATCHING_SUBSCRIBERS) {
            return new ApiError(503, "NO_MATCHING_SUBSCRIBERS", "nobody subscribes to the topic");
        }
        return failure instanceof TimeoutException
                ? new ApiError(504, "TIMEOUT", why)
                : new CompletionException(failure);
    }
}
