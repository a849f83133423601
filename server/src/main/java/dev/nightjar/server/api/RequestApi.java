package dev.nightjar.server.api;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.nightjar.api.Message;
import dev.nightjar.api.ReasonCode;
import dev.nightjar.api.RefusedException;
import dev.nightjar.api.Response;
import dev.nightjar.server.http.Call;
import dev.nightjar.server.http.JsonFields;
import dev.nightjar.server.http.Json;
import dev.nightjar.server.http.Permission;
import dev.nightjar.server.http.Operation;
import dev.nightjar.server.http.ApiError;
import dev.nightjar.server.http.Reply;
import io.vertx.core.http.HttpMethod;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeoutException;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Request and response over HTTP. */
final class RequestApi {
    static final long MAX_TIMEOUT_MILLIS = 600_000;
    static final int MAX_REPLIES = 100_000;

    private static final long DEFAULT_TIMEOUT_MILLIS = 5000;
    private static final long REPLY_COPIES = 3;
    private static final Set<String> FIELDS = Stream.concat(
                    MessageReader.FIELDS.stream(), Stream.of("timeout_ms", "max_replies"))
            .collect(Collectors.toSet());

    private RequestApi() {}

    static Operation operation() {
        return new Operation(HttpMethod.POST, "/api/v5/request", Permission.PUBLISH, RequestApi::ask);
    }

    private static CompletableFuture<Reply> ask(Call call) {
        var fields = new JsonFields(call.json(), "", FIELDS);
        Message message = MessageReader.read(fields);
        if (message.retain()) {
            throw fields.invalid("retain", "must be false, since nobody would await a later subscriber's reply");
        }
        var timeout = Duration.ofMillis(fields.number("timeout_ms", 1, MAX_TIMEOUT_MILLIS, DEFAULT_TIMEOUT_MILLIS));
        int gathered = (int) fields.number("max_replies", 1, MAX_REPLIES, 0);
        call.checkMayWait();
        return PublishRules.checked(() -> call.sender().request(message, Math.max(1, gathered), timeout))
                .handle((responses, failure) -> {
                    if (failure != null) {
                        throw explain(failure);
                    }
                    if (gathered == 0) {
                        call.reserve(REPLY_COPIES * responses.get(0).message().payload().length);
                        return Reply.json(write(responses.get(0)));
                    }
                    return Reply.json(Json.object()
                            .set(
                                    "replies",
                                    call.rows().addAll(responses.stream().map(RequestApi::write))));
                });
    }

    private static ObjectNode write(Response response) {
        return MessageJson.write(response.message())
                .put("round_trip_ms", response.roundTrip().toNanos() / 1e6);
    }

    private static RuntimeException explain(Throwable failure) {
        String why = String.valueOf(failure.getMessage());
        if (failure instanceof RefusedException refused && refused.reason() == ReasonCode.NO_MATCHING_SUBSCRIBERS) {
            return new ApiError(503, "NO_MATCHING_SUBSCRIBERS", "nobody subscribes to the topic");
        }
        return failure instanceof TimeoutException
                ? new ApiError(504, "TIMEOUT", why)
                : new CompletionException(failure);
    }
}
