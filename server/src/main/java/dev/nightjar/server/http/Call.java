package dev.nightjar.server.http;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import dev.nightjar.api.Sender;
import dev.nightjar.connectors.support.Encodings;
import dev.nightjar.util.Text;
import io.netty.handler.codec.http.QueryStringDecoder;
import io.vertx.ext.web.RoutingContext;
import java.nio.charset.StandardCharsets;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** One request, with its whole body. */
public final class Call {

    private final RoutingContext context;
    private final ApiKeys.@Nullable Key key;
    private final byte[] body;
    private final Sender sender;
    private final MemoryLease memory;
    private final Set<String> usedParameters = new HashSet<>();
    private @Nullable Map<String, List<String>> parameters;

    Call(RoutingContext context, ApiKeys.@Nullable Key key, byte[] body, Sender sender, MemoryLease memory) {
        this.context = context;
        this.key = key;
        this.body = body;
        this.sender = sender;
        this.memory = memory;
    }

    /** Returns the sender that belongs to this connection's event loop. */
    public Sender sender() {
        return sender;
    }

    /** Reserves memory until the call is answered, and throws if the budget does not allow it. */
    public void reserve(long bytes) {
        memory.add(bytes);
    }

    /** Throws if there is no memory for one more call to wait for its response. */
    public void checkMayWait() {
        memory.checkMayWait();
    }

    /** Starts a JSON array whose memory is reserved as it grows. */
    public JsonRows rows() {
        return new JsonRows(memory);
    }

    public ApiKeys.Key key() {
        return requireNonNull(key);
    }

    String describe() {
        return context.request().method() + " " + Text.quote(context.request().path());
    }

    public byte[] body() {
        return body;
    }

    public JsonNode json() {
        String type = header("content-type");
        if (type == null || !type.regionMatches(true, 0, Reply.JSON, 0, Reply.JSON.length())) {
            throw new ApiError(415, "UNSUPPORTED_MEDIA_TYPE", "the Content-Type must be application/json");
        }
        return Json.parse(body, "the body", memory::add);
    }

    public @Nullable String header(String name) {
        return context.request().getHeader(name);
    }

    public String path(String name) {
        return requireNonNull(context.pathParam(name));
    }

    public List<String> queryValues(String name) {
        usedParameters.add(name);
        return parameters().getOrDefault(name, List.of()).stream()
                .map(text -> utf8(name, text))
                .toList();
    }

    public Optional<String> query(String name) {
        List<String> values = queryValues(name);
        if (values.size() > 1) {
            throw ApiError.badRequest(name + " is given twice");
        }
        return values.stream().findFirst();
    }

    /** Rejects any other query parameter, since ignoring a mistyped one could change the wrong thing. */
    public void allowOnly(String... names) {
        for (String name : parameters().keySet()) {
            if (!List.of(names).contains(name)) {
                throw ApiError.badRequest("unknown parameter " + Text.quote(name) + "; this takes "
                        + (names.length == 0 ? "none" : String.join(", ", names)));
            }
        }
    }

    /** Rejects query parameters that the handler did not read, since an ignored filter gives a wrong result. */
    void rejectUnusedParameters() {
        // Some libraries add "_" to defeat caches.
        if (!parameters().keySet().stream().allMatch(name -> usedParameters.contains(name) || name.equals("_"))) {
            allowOnly(usedParameters.stream().sorted().toArray(String[]::new));
        }
    }

    private Map<String, List<String>> parameters() {
        if (parameters == null) {
            parameters = QueryStringDecoder.builder()
                    .charset(StandardCharsets.ISO_8859_1)
                    .semicolonIsNormalChar(true)
                    .build(context.request().uri())
                    .parameters();
        }
        return parameters;
    }

    /** Decodes as UTF-8 a header or parameter that was read with one character for each byte. */
    public static String utf8(String name, String bytes) {
        return Encodings.utf8(bytes.getBytes(StandardCharsets.ISO_8859_1))
                .orElseThrow(() -> ApiError.badRequest(name + " is not UTF-8"));
    }

    public long number(String name, long min, long max, long fallback) {
        return query(name).map(text -> parseNumber(name, text, min, max)).orElse(fallback);
    }

    public static long parseNumber(String name, String text, long min, long max) {
        if (!text.matches("\\d{1,18}") || Long.parseLong(text) < min || Long.parseLong(text) > max) {
            throw ApiError.badRequest(name + " must be a whole number from " + min + " to " + max);
        }
        return Long.parseLong(text);
    }

    /** Reads a parameter that is one of a few words. */
    public Optional<String> choice(String name, String... words) {
        Optional<String> given = query(name);
        if (given.isPresent() && !List.of(words).contains(given.get())) {
            throw ApiError.badRequest(name + " must be " + String.join(" or ", words));
        }
        return given;
    }

    /** Runs blocking work on a worker thread. */
    <T> CompletableFuture<T> onWorker(Callable<T> work) {
        return context.vertx().executeBlocking(work, false).toCompletionStage().toCompletableFuture();
    }
}
