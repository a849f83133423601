package dev.nightjar.server.http;

import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/**
 * One method and path of the API.
 *
 * @param path with parameters as in {@code /clients/:clientid}
 * @param handler is called on an event loop, and may throw an {@link ApiError}
 */
public record Operation(
        String method, String path, Permission permission, Function<Call, CompletableFuture<Reply>> handler) {}
