package dev.nightjar.server.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;

/** A whole response. */
public record Reply(int status, String contentType, byte[] body) {
    public static final String JSON = "application/json";

    public static Reply empty(int status) {
        return new Reply(status, "", new byte[0]);
    }

    static Reply of(ApiError error) {
        return json(error.status(), error.body());
    }

    public static Reply json(int status, Object body) {
        return new Reply(status, JSON, Json.bytes(body));
    }

    public static Reply text(int status, String text) {
        return new Reply(status, "text/plain; charset=utf-8", text.getBytes(UTF_8));
    }

    /** Reads a file that is packed in the jar. */
    public static Reply resource(String name, String contentType) {
        try (InputStream in = Reply.class.getResourceAsStream(name)) {
            return new Reply(200, contentType, requireNonNull(in, name).readAllBytes());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
