package dev.nightjar.server;

import dev.nightjar.Nightjar;
import dev.nightjar.server.config.Configuration;
import dev.nightjar.testing.Hello;
import dev.nightjar.testing.SocketPipe;
import dev.nightjar.testing.TestClient;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** A broker in this JVM, from a configuration file. It has no store, and its first listener is on a free port. */
final class Served implements AutoCloseable {
    static final Path SAMPLES = Path.of("src/test/resources/mosquitto").toAbsolutePath();

    final Nightjar broker;
    final Server server;

    Served(Path folder, String toml) throws IOException {
        Path file = Files.writeString(
                folder.resolve("nightjar.toml"),
                "in_memory = true\n"
                        + (Pattern.compile("(?m)^\\W*(tls_|ws_|wss_)?port = ")
                                        .matcher(toml)
                                        .find()
                                ? ""
                                : "port = 0\n") + toml);
        server = new Server(new Assembly(Configuration.load(file, Map.of(), Map.of())));
        broker = server.broker;
    }

    /** Also serves HTTP, to the keys in {@link Http#KEYS}. */
    static Served withHttp(Path folder, String toml) throws IOException {
        Files.writeString(folder.resolve("keys"), Http.KEYS);
        return new Served(folder, "http_port = 0\napi_keys_file = \"keys\"\n" + toml);
    }

    URI httpAddress() {
        return server.httpAddresses().get(0);
    }

    Http http(String key) {
        return Http.as(key, httpAddress());
    }

    TestClient client(Hello hello) {
        return TestClient.connect(broker.port(), hello);
    }

    /** Returns the CONNACK's code. */
    int login(Hello hello) {
        try (var client = new TestClient(new SocketPipe(broker.port()))) {
            return client.connect(hello);
        }
    }

    void reload() {
        server.reload(true);
    }

    /** Returns a text as Windows editors and hurried hands leave it. */
    static String untidy(String text) {
        return "\uFEFF" + text.lines().map(line -> " \t" + line + "  \r\n\r\n").collect(Collectors.joining());
    }

    @Override
    public void close() {
        server.close();
    }
}
