package dev.nightjar.server.http;

/** Ends a request with an error. */
public final class Problem extends RuntimeException {
    private final transient Reply reply;

    public Problem(int status, String code, String message) {
        this(Reply.json(status, Json.object().put("code", code).put("message", message)));
    }

    public Problem(Reply reply) {
        super(null, null, false, false);
        this.reply = reply;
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

    Reply reply() {
        return reply;
    }
}
