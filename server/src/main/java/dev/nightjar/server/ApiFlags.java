package dev.nightjar.server;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.nightjar.api.NightjarException;
import dev.nightjar.net.Origins;
import dev.nightjar.server.http.ApiKeys;
import dev.nightjar.server.http.Json;
import dev.nightjar.server.http.Reply;
import dev.nightjar.server.plumbing.Encodings;
import dev.nightjar.server.tls.ClientTls;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.TypeConversionException;

/** Where a command finds a running broker's HTTP API, and calls to it. */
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
            description = "Its first key is used. Default, for a broker on this machine: api-keys in the data folder.")
    @Nullable
    Path keys;

    @Option(names = "--cafile", paramLabel = "FILE", description = "The authorities to trust for https, in PEM.")
    @Nullable
    Path authorities;

    @Mixin
    DataFolderOptions data = new DataFolderOptions();

    private @Nullable HttpClient client;
    private String authorization = "";

    /** Returns the answer's JSON, or throws what it complains of. A null body makes a GET. */
    JsonNode call(String path, @Nullable JsonNode body) throws InterruptedException {
        HttpClient connected = client();
        var request = HttpRequest.newBuilder(URI.create(url.toString().replaceFirst("/*$", "/api/v5/") + path))
                .timeout(Duration.ofMinutes(10))
                .header("Authorization", authorization);
        if (body != null) {
            request.header("Content-Type", Reply.JSON).POST(HttpRequest.BodyPublishers.ofByteArray(Json.bytes(body)));
        }
        try {
            HttpResponse<byte[]> response = connected.send(request.build(), HttpResponse.BodyHandlers.ofByteArray());
            if (response.body().length > 0
                    && !response.headers().firstValue("Content-Type").orElse("").startsWith(Reply.JSON)) {
                throw new NightjarException(
                        url + " answered with status " + response.statusCode() + ", but not as Nightjar's API does");
            }
            JsonNode answer = new ObjectMapper().readTree(response.body());
            if (response.statusCode() >= 300) {
                String why = answer.path("message").asText("the API answered with status " + response.statusCode());
                throw response.statusCode() == 400 ? new IllegalArgumentException(why) : new NightjarException(why);
            }
            return answer;
        } catch (IOException e) {
            throw new NightjarException(
                    "no Nightjar answers at " + url + "; start it with --http-port, or give --url (" + e + ")", e);
        }
    }

    private HttpClient client() {
        if (client == null) {
            authorization = "Bearer " + ApiKeys.firstIn(keyFile());
            var builder = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1);
            client = (authorities == null ? builder : builder.sslContext(ClientTls.trusting(authorities))).build();
        }
        return client;
    }

    /** This machine's key is not sent to another unasked. */
    private Path keyFile() {
        if (keys != null) {
            return keys;
        }
        if (!Origins.isLocal(url.getHost())) {
            throw new IllegalArgumentException("a broker on another machine needs --api-keys-file");
        }
        return HttpAssembly.keyFile(data.settings());
    }

    static final class Address implements ITypeConverter<URI> {
        @Override
        public URI convert(String text) {
            try {
                return Encodings.httpAddress(text);
            } catch (IllegalArgumentException e) {
                throw new TypeConversionException(e.getMessage());
            }
        }
    }
}
