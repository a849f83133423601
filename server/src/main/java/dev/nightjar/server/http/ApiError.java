package dev.nightjar.server.http;

import com.fasterxml.jackson.databind.node.ObjectNode;

/** Ends a request with an error. */
public final class ApiError extends RuntimeException {
    private final int status;
    private final transient ObjectNode body;

    public ApiError(int status, String code, String message) {
        this(status, Json.object().put("code", code).put("message", message));
    }

    public ApiError(int status, ObjectNode body) {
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

    public static ApiError unavailable(String message) {
        return new ApiError(503, "SERVICE_UNAVAILABLE", message);
    }

    /** Says which item of an array is meant. */
    public ApiError at(int index) {
        return new ApiError(status, body.deepCopy().put("index", index));
    }

    Reply reply() {
        return Reply.json(status, body);
    }
}
