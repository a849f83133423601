package dev.nightjar.server;

import static dev.nightjar.testing.Packets.message;
import static dev.nightjar.testing.Packets.retained;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.api.Message;
import dev.nightjar.api.PasswordHash;
import dev.nightjar.server.config.mosquitto.MosquittoImport;
import dev.nightjar.server.testing.ChildProcess;
import dev.nightjar.server.testing.TestServer;
import dev.nightjar.testing.Eventually;
import dev.nightjar.testing.Hello;
import dev.nightjar.testing.SocketPipe;
import dev.nightjar.testing.TestClient;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Runs one mosquitto.conf in a real Mosquitto and, imported, in Nightjar. The same clients must fare the same in both. */
class ImportDifferentialTest {
    private static final String OPEN = "listener PORT 127.0.0.1;allow_anonymous true;";

    @TempDir
    Path directory;

    @ParameterizedTest
    @ValueSource(
            strings = {
                OPEN,
                "protocol mqtt;# K\u00fcche;allow_anonymous true # for now;listener PORT 127.0.0.1 # plain",
                "bind_address 127.0.0.1;port PORT;allow_anonymous 1;maximum_qos 0",
                OPEN + "max_qos 1 # no more",
                OPEN + "retain_available false",
                OPEN + "allow_zero_length_clientid false",
                OPEN + "message_size_limit 1024",
                OPEN + "max_packet_size 1000;retained_persistence false",
                OPEN + "max_keepalive 30",
                OPEN + "password_file PASSWD",
                OPEN + "password_file PASSWD;use_username_as_clientid true",
                "listener PORT 127.0.0.1;password_file PASSWD",
                "per_listener_settings true;listener OTHER 127.0.0.1;allow_anonymous true;listener PORT 127.0.0.1;password_file PASSWD",
                OPEN + "include_dir INCLUDED"
            })
    void bothBrokersTreatClientsAlike(String lines) throws Exception {
        Path passwords = Files.writeString(
                directory.resolve("passwd"),
                "ann:" + PasswordHash.create("a".getBytes(UTF_8), 101, false).text() + "\n");
        Path included = Files.createDirectory(directory.resolve("conf.d"));
        Files.writeString(
                included.resolve("a.conf"), "listener " + ChildProcess.freePort() + " 127.0.0.1\nmax_qos 0\n");
        int port = ChildProcess.freePort();
        Path conf = Files.writeString(
                directory.resolve("mosquitto.conf"),
                ("user " + System.getProperty("user.name") + ";" + lines + ";")
                        .replace("PORT", "" + port)
                        .replace("OTHER", "" + ChildProcess.freePort())
                        .replace("PASSWD", passwords.toString())
                        .replace("INCLUDED", included.toString())
                        .replace(';', '\n'),
                StandardCharsets.ISO_8859_1);
        Map<String, Boolean> expected;
        try (var mosquitto = ChildProcess.tool(directory, "mosquitto", "-c", conf.toString())) {
            Eventually.holds(() -> assertThat(mosquitto.errors()).anyMatch(line -> line.endsWith("running")));
            expected = tryClients(port);
        }
        assertThat(expected).containsValue(true);
        try (var server =
                new TestServer(directory, new MosquittoImport(conf).toml().replace("in_memory = true\n", ""))) {
            assertThat(server.broker.addresses())
                    .allMatch(address -> address.getAddress().isLoopbackAddress());
            assertThat(tryClients(port)).isEqualTo(expected);
        }
    }

    /** Tells for each client whether it gets in and hears its own message. */
    private static Map<String, Boolean> tryClients(int port) {
        Message plain = message("t", "m", 0);
        var results = new TreeMap<String, Boolean>();
        for (int level : List.of(4, 5)) {
            Function<String, Hello> guest = id -> Hello.of(id).level(level).keepAlive(20);
            BiConsumer<String, Hello> login =
                    (name, hello) -> results.put(name + " " + level, isHeard(port, hello, plain));
            login.accept("guest", guest.apply("c"));
            login.accept("empty id", guest.apply(""));
            login.accept("empty user", guest.apply("c").user("", ""));
            login.accept("ann", guest.apply("c").user("ann", "a"));
            login.accept("wrong password", guest.apply("c").user("ann", "b"));
            login.accept("retained will", guest.apply("c").will(retained("w", "m", 0), 0));
            Map.of(
                            "QoS 1", message("t", "m", 1),
                            "QoS 2", message("t", "m", 2),
                            "retained", retained("t", "", 0),
                            "1024 bytes", message("t", "x".repeat(1024), 0),
                            "1025 bytes", message("t", "x".repeat(1025), 0))
                    .forEach((name, message) ->
                            results.put(name + " " + level, isHeard(port, guest.apply("c"), message)));
        }
        return results;
    }

    private static boolean isHeard(int port, Hello hello, Message message) {
        try (var client = new TestClient(new SocketPipe(port))) {
            client.connected(hello).subscribe("t", 0).publish(message);
            client.publish("t", "end", 0);
            return client.receive().text().equals(message.text());
        } catch (AssertionError | UncheckedIOException refused) {
            return false;
        }
    }
}
