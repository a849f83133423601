package dev.nightjar.server.http;

import com.fasterxml.jackson.databind.JsonNode;
import io.vertx.core.http.HttpMethod;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * One method and path of the API.
 *
 * @param path with parameters as in {@code /clients/:clientid}
 * @param handler is called on an HTTP thread, and may throw a {@link ApiError}
 */
public record Operation(HttpMethod method, String path, Permission permission, Function<Call, CompletableFuture<Reply>> handler) {
    /** Makes an operation whose handler may block. */
    public static Operation blocking(HttpMethod method, String path, Permission permission, Function<Call, Reply> handler) {
        return new Operation(method, path, permission, call -> call.onWorker(() -> handler.apply(call)));
    }

    public static Operation instant(HttpMethod method, String path, Permission permission, Function<Call, Reply> handler) {
        return new Operation(method, path, permission, call -> CompletableFuture.completedFuture(handler.apply(call)));
    }

    public static Operation view(String path, Function<Call, JsonNode> handler) {
        return blocking(HttpMethod.GET, path, Permission.VIEW, call -> {
            JsonNode answer = handler.apply(call);
            call.rejectUnusedParameters();
            return Reply.json(answer);
        });
    }

    /** Makes an administrator's operation that is answered with 204. */
    public static Operation act(HttpMethod method, String path, Consumer<Call> action, String... parameters) {
        return blocking(method, path, Permission.ADMINISTER, call -> {
            call.allowOnly(parameters);
            action.accept(call);
            return Reply.empty(204);
        });
    }
}
