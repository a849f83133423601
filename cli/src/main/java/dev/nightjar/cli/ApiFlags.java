package dev.nightjar.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.nightjar.api.NightjarException;
import dev.nightjar.connectors.support.Encodings;
import dev.nightjar.connectors.support.HttpEndpoint;
import dev.nightjar.server.http.ApiKeys;
import dev.nightjar.server.http.Json;
import dev.nightjar.server.http.Reply;
import dev.nightjar.server.tls.ClientTls;
import dev.nightjar.util.HostAndPort;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Base64;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.TypeConversionException;

/** The flags that locate a running broker's HTTP API, and a client for it. */
final class ApiFlags {
    @Option(
            names = "--url",
            paramLabel = "URL",
            converter = Address.class,
            description = "The HTTP API. Default: http://127.0.0.1:18083.")
    URI url = URI.create("http://127.0.0.1:18083");

    @Option(
            names = "--api-keys-file",
            paramLabel = "FILE",
            description =
                    "File whose first API key is used. Default for a local broker: api-keys in the data directory.")
    @Nullable
    Path keys;

    @Option(names = "--cafile", paramLabel = "FILE", description = "The authorities to trust for https, in PEM.")
    @Nullable
    Path authorities;

    @Mixin
    DataDirectoryFlags data = new DataDirectoryFlags();

    private static final Duration TIMEOUT = Duration.ofMinutes(10);
    private static final int MAX_RESPONSE_BYTES = 64 << 20;

    private @Nullable HttpEndpoint endpoint;

    /** Returns the response's JSON, or throws its error message. Sends a POST, or a GET if the body is null. */
    JsonNode call(String path, @Nullable Object body) {
        return call(body == null ? "GET" : "POST", path, body);
    }

    JsonNode call(String method, String path, @Nullable Object body) {
        return send(method, path, Reply.JSON, body == null ? new byte[0] : Json.bytes(body));
    }

    JsonNode send(String method, String path, String contentType, byte[] body) {
        try {
            var headers = Map.of("Content-Type", contentType);
            HttpEndpoint.Response response = method.equals("GET")
                    ? endpoint().get(path, MAX_RESPONSE_BYTES, TIMEOUT)
                    : endpoint().send(method, path, headers, body, MAX_RESPONSE_BYTES, TIMEOUT);
            if (response.body().length > 0
                    && !response.header("Content-Type").orElse("").startsWith(Reply.JSON)) {
                throw new NightjarException(
                        url + " answered with status " + response.status() + ", but not as Nightjar's API does");
            }
            JsonNode answer = new ObjectMapper().readTree(response.body());
            if (response.status() >= 300) {
                String why = answer.path("message").asText("the API answered with status " + response.status());
                throw response.status() == 400 ? new IllegalArgumentException(why) : new NightjarException(why);
            }
            return answer;
        } catch (IOException e) {
            throw new NightjarException(
                    "no Nightjar answers at " + url + "; start it with --http-port, or give --url (" + e.getMessage()
                            + ")",
                    e);
        }
    }

    private HttpEndpoint endpoint() {
        if (endpoint == null) {
            String login = Base64.getEncoder()
                    .encodeToString(ApiKeys.firstIn(keyFile()).getBytes(UTF_8));
            String base = url.toString().replaceFirst("/*$", "/api/v5/");
            endpoint = new HttpEndpoint(base, Map.of("Authorization", "Basic " + login), ClientTls.lazy(authorities));
        }
        return endpoint;
    }

    /** The local key is never sent to another machine unless the user names its file. */
    private Path keyFile() {
        if (keys != null) {
            return keys;
        }
        if (!HostAndPort.isLoopback(HostAndPort.of(url).orElseThrow().host())) {
            throw new IllegalArgumentException("a broker on another machine needs --api-keys-file");
        }
        return data.configuration().apiKeysFile();
    }

    static final class Address implements ITypeConverter<URI> {
        @Override
        public URI convert(String text) {
            try {
                return Encodings.httpUrl(text);
            } catch (IllegalArgumentException e) {
                throw new TypeConversionException(e.getMessage());
            }
        }
    }
}
