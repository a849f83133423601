package dev.nightjar.server;

import dev.nightjar.Nightjar;
import dev.nightjar.server.config.Configuration;
import dev.nightjar.testing.Hello;
import dev.nightjar.testing.SocketPipe;
import dev.nightjar.testing.TestClient;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Collectors;

/** A broker in this JVM, from a configuration file. It has no store, and its first listener is on a free port. */
final class Served implements AutoCloseable {
    static final Path SAMPLES = Path.of("src/test/resources/mosquitto").toAbsolutePath();

    final Nightjar broker;
    private final Assembly assembly;

    Served(Path folder, String toml) throws IOException {
        Path file = Files.writeString(
                folder.resolve("nightjar.toml"),
                "in_memory = true\n" + (toml.contains("port = ") ? "" : "port = 0\n") + toml);
        assembly = new Assembly(Configuration.load(file, Map.of(), Map.of()));
        broker = assembly.builder.start();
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
        assembly.reloader.reload(true);
        broker.reviewAccess();
    }

    /** Returns a text as Windows editors and hurried hands leave it. */
    static String untidy(String text) {
        return "\uFEFF" + text.lines().map(line -> " \t" + line + "  \r\n\r\n").collect(Collectors.joining());
    }

    @Override
    public void close() {
        broker.close();
    }
}
