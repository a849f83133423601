package dev.nightjar.server.http;

import com.fasterxml.jackson.databind.node.ObjectNode;

/** Ends a request with an error. */
public final class Problem extends RuntimeException {
    private final int status;
    private final transient ObjectNode body;

    public Problem(int status, String code, String message) {
        this(status, Json.object().put("code", code).put("message", message));
    }

    public Problem(int status, ObjectNode body) {
        super(null, null, false, false);
        this.status = status;
        this.body = body;
    }

    public static Problem badRequest(String message) {
        return new Problem(400, "BAD_REQUEST", message);
    }

    public static Problem notFound(String message) {
        return new Problem(404, "NOT_FOUND", message);
    }

    public static Problem unavailable(String message) {
        return new Problem(503, "SERVICE_UNAVAILABLE", message);
    }

    /** Says which item of an array is meant. */
    public Problem at(int index) {
        return new Problem(status, body.deepCopy().put("index", index));
    }

    Reply reply() {
        return Reply.json(status, body);
    }
}
