package dev.nightjar.server.http;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import dev.nightjar.api.Sender;
import io.vertx.core.MultiMap;
import io.vertx.ext.web.RoutingContext;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** One request, with its whole body. */
public final class Call {
    private final RoutingContext context;
    private final ApiKeys.@Nullable Key key;
    private final byte[] body;
    private final Sender sender;
    private @Nullable MultiMap query;

    Call(RoutingContext context, ApiKeys.@Nullable Key key, byte[] body, Sender sender) {
        this.context = context;
        this.key = key;
        this.body = body;
        this.sender = sender;
    }

    /** Returns this thread's way into the broker. */
    public Sender sender() {
        return sender;
    }

    public ApiKeys.Key key() {
        return requireNonNull(key);
    }

    public byte[] body() {
        return body;
    }

    public JsonNode json() {
        String type = header("content-type");
        if (type == null || !type.regionMatches(true, 0, Reply.JSON, 0, Reply.JSON.length())) {
            throw new Problem(415, "UNSUPPORTED_MEDIA_TYPE", "the Content-Type must be application/json");
        }
        return Json.parse(body, "the body");
    }

    public @Nullable String header(String name) {
        return context.request().getHeader(name);
    }

    public String path(String name) {
        return requireNonNull(context.pathParam(name));
    }

    public List<String> all(String name) {
        if (query == null) {
            query = context.request().params(true);
        }
        return query.getAll(name);
    }

    public Optional<String> query(String name) {
        return all(name).stream().findFirst();
    }

    public long number(String name, long least, long most, long fallback) {
        return query(name).map(text -> parseNumber(name, text, least, most)).orElse(fallback);
    }

    public static long parseNumber(String name, String text, long least, long most) {
        if (!text.matches("\\d{1,18}") || Long.parseLong(text) < least || Long.parseLong(text) > most) {
            throw Problem.badRequest(name + " must be a whole number from " + least + " to " + most);
        }
        return Long.parseLong(text);
    }

    /** Reads a parameter that is one of a few words. */
    public Optional<String> choice(String name, String... words) {
        Optional<String> given = query(name);
        if (given.isPresent() && !List.of(words).contains(given.get())) {
            throw Problem.badRequest(name + " must be " + String.join(" or ", words));
        }
        return given;
    }

    /** Runs work that may block on another thread. */
    <T> CompletableFuture<T> elsewhere(Callable<T> work) {
        return context.vertx().executeBlocking(work, false).toCompletionStage().toCompletableFuture();
    }
}
