package dev.nightjar.server.http;

import com.fasterxml.jackson.annotation.JsonInclude;
import org.jspecify.annotations.Nullable;

/** Ends a request with an error. */
public final class ApiError extends RuntimeException {
    /** An error has either a code or, where EMQX gives one, an MQTT reason code. */
    @JsonInclude(JsonInclude.Include.NON_NULL)
    public record Body(
            @Nullable String code,
            @Nullable Integer reasonCode,
            String message,
            @Nullable Integer index) {}

    private final int status;
    private final transient Body body;

    public ApiError(int status, String code, String message) {
        this(status, new Body(code, null, message, null));
    }

    public ApiError(int status, Body body) {
        super(null, null, false, false);
        this.status = status;
        this.body = body;
    }

    public static ApiError badRequest(String message) {
        return new ApiError(400, "BAD_REQUEST", message);
    }

    public static ApiError notFound(String message) {
        return new ApiError(404, "NOT_FOUND", message);
    }

    public static ApiError alreadyExists(String message) {
        return new ApiError(409, "ALREADY_EXISTS", message);
    }

    public static ApiError unavailable(String message) {
        return new ApiError(503, "SERVICE_UNAVAILABLE", message);
    }

    /** Adds the index of the item in the request's array that caused the error. */
    public ApiError at(int index) {
        return new ApiError(status, new Body(body.code, body.reasonCode, body.message, index));
    }

    int status() {
        return status;
    }

    Body body() {
        return body;
    }
}
