package dev.nightjar.server.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.nightjar.server.http.Reply;
import io.vertx.core.json.JsonObject;
import io.vertx.json.schema.Draft;
import io.vertx.json.schema.JsonSchema;
import io.vertx.json.schema.JsonSchemaOptions;
import io.vertx.json.schema.OutputFormat;
import io.vertx.json.schema.Validator;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.Base64;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

/** Calls the HTTP API, and checks every response against the OpenAPI document. JSON may be written with single quotes. */
public final class ApiClient {
    public static final String KEYS = "root:root-secret\nwriter:writer-secret:publisher\nreader:reader-secret:viewer\n";
    public static final ObjectMapper JSON = new ObjectMapper();
    public static final JsonNode DOCUMENT = read(new String(
            Reply.resource("/dev/nightjar/server/api/openapi.json", "").body(), UTF_8));

    private static final HttpClient CLIENT =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private static final Map<JsonNode, Validator> VALIDATORS = new ConcurrentHashMap<>();

    public record Response(int status, String text, java.net.http.HttpHeaders headers) {
        public JsonNode json() {
            return read(text);
        }

        public List<String> column(String name) {
            JsonNode json = json();
            return (json.isArray() ? json : json.get("data"))
                    .valueStream()
                    .map(row -> row.get(name).asText())
                    .toList();
        }
    }

    public final URI base;
    private final String authorization;

    public ApiClient(URI base, String authorization) {
        this.base = base;
        this.authorization = authorization;
    }

    public static ApiClient as(String key, URI base) {
        return new ApiClient(base, basic(key + ":" + key + "-secret"));
    }

    public static String basic(String pair) {
        return "Basic " + Base64.getEncoder().encodeToString(pair.getBytes(UTF_8));
    }

    public static JsonNode json(String singleQuoted) {
        return read(singleQuoted.replace('\'', '"'));
    }

    public static JsonNode read(String text) {
        try {
            return JSON.readTree(text);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static String escape(String text) {
        return URLEncoder.encode(text, UTF_8).replace("+", "%20");
    }

    /** A path without a leading slash is below {@code /api/v5}. */
    public Response get(String path) {
        return send("GET", path, new byte[0]).join();
    }

    public Response delete(String path) {
        return send("DELETE", path, new byte[0]).join();
    }

    public Response post(String path, String singleQuoted) {
        return postLater(path, singleQuoted).join();
    }

    public Response put(String path, String singleQuoted) {
        return send("PUT", path, singleQuoted.replace('\'', '"').getBytes(UTF_8), "Content-Type", "application/json")
                .join();
    }

    public CompletableFuture<Response> postLater(String path, String singleQuoted) {
        return send("POST", path, singleQuoted.replace('\'', '"').getBytes(UTF_8), "Content-Type", "application/json");
    }

    public CompletableFuture<Response> send(String method, String path, byte[] body, String... headers) {
        var request = HttpRequest.newBuilder(base.resolve(path.startsWith("/") ? path : "/api/v5/" + path))
                .method(method, HttpRequest.BodyPublishers.ofByteArray(body));
        if (headers.length > 0) {
            request.headers(headers);
        }
        if (authorization != null) {
            request.header("Authorization", authorization);
        }
        return CLIENT.sendAsync(request.build(), HttpResponse.BodyHandlers.ofString())
                .thenApply(response -> {
                    var answer = new Response(response.statusCode(), response.body(), response.headers());
                    check(method, response.uri().getRawPath(), answer);
                    return answer;
                });
    }

    private static void check(String method, String path, Response answer) {
        JsonNode documented = DOCUMENT.get("paths")
                .propertyStream()
                .filter(entry -> path.matches(entry.getKey().replaceAll("\\{\\w+}", "[^/]+")))
                .map(entry ->
                        entry.getValue().at("/" + method.toLowerCase(Locale.ROOT) + "/responses/" + answer.status))
                .filter(response -> !response.isMissingNode())
                .findFirst()
                .orElse(DOCUMENT.at("/components/responses/Error"));
        boolean isJson = answer.headers.firstValue("content-type").equals(Optional.of("application/json"));
        if (isJson || (!path.equals("/") && documented.equals(DOCUMENT.at("/components/responses/Error")))) {
            var result = VALIDATORS
                    .computeIfAbsent(documented.at("/content/application~1json/schema"), ApiClient::validator)
                    .validate(io.vertx.core.json.Json.decodeValue(answer.text));
            assertThat(result.getValid())
                    .as("%s %s gave %s: %s", method, path, answer.text, result)
                    .isTrue();
        }
    }

    private static Validator validator(JsonNode schema) {
        String whole = schema.<ObjectNode>deepCopy()
                .set("$defs", DOCUMENT.at("/components/schemas"))
                .toString();
        return Validator.create(
                JsonSchema.of(new JsonObject(whole.replace("#/components/schemas/", "#/$defs/"))),
                new JsonSchemaOptions()
                        .setDraft(Draft.DRAFT202012)
                        .setBaseUri("https://nightjar.invalid")
                        .setOutputFormat(OutputFormat.Basic));
    }
}
