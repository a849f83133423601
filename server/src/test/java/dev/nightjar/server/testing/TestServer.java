package dev.nightjar.server.testing;

import dev.nightjar.Nightjar;
import dev.nightjar.server.Server;
import dev.nightjar.server.config.Configuration;
import dev.nightjar.server.config.ServerConfig;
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
public final class TestServer implements AutoCloseable {
    public static final Path SAMPLES =
            Path.of("../server/src/test/resources/mosquitto").toAbsolutePath();

    public final Nightjar broker;
    public final Server running;

    public TestServer(Path directory, String toml) throws IOException {
        Path file = Files.writeString(
                directory.resolve("nightjar.toml"),
                "in_memory = true\n"
                        + (Pattern.compile("(?m)^\\W*(tls_|ws_|wss_)?port = ")
                                        .matcher(toml)
                                        .find()
                                ? ""
                                : "port = 0\n") + toml);
        running = new Server(ServerConfig.read(Configuration.load(file, Map.of(), Map.of())));
        broker = running.broker();
    }

    /** Also serves HTTP, to the keys in {@link ApiClient#KEYS}. */
    public static TestServer withHttp(Path directory, String toml) throws IOException {
        Files.writeString(directory.resolve("keys"), ApiClient.KEYS);
        return new TestServer(directory, "http_port = 0\napi_keys_file = \"keys\"\n" + toml);
    }

    public URI httpAddress() {
        return running.http().orElseThrow().addresses().get(0);
    }

    public ApiClient http(String key) {
        return ApiClient.as(key, httpAddress());
    }

    public TestClient client(Hello hello) {
        return TestClient.connect(broker.port(), hello);
    }

    /** Returns the CONNACK's code. */
    public int login(Hello hello) {
        try (var client = new TestClient(new SocketPipe(broker.port()))) {
            return client.connect(hello);
        }
    }

    public void reload() {
        running.reload(true);
    }

    /** Returns a text with a byte order mark, CRLF line ends and stray whitespace. */
    public static String untidy(String text) {
        return "\uFEFF" + text.lines().map(line -> " \t" + line + "  \r\n\r\n").collect(Collectors.joining());
    }

    @Override
    public void close() {
        running.close();
    }
}
