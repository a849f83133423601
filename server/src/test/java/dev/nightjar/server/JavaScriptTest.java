package dev.nightjar.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.nightjar.server.testing.ChildProcess;
import dev.nightjar.server.testing.TestAuthority;
import dev.nightjar.server.testing.TestServer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** MQTT.js and Paho JS over WebSocket. */
class JavaScriptTest {
    private static final Path SCRIPTS = Path.of("src/test/js").toAbsolutePath();

    @TempDir
    Path directory;

    private List<String> run(String script, String... arguments) throws Exception {
        assumeTrue(Files.exists(SCRIPTS.resolve("node_modules")), "run 'npm install' in " + SCRIPTS);
        try (var node = ChildProcess.tool(
                directory,
                Stream.concat(
                                Stream.of(
                                        "env",
                                        "NODE_EXTRA_CA_CERTS=ca.crt",
                                        "node",
                                        SCRIPTS.resolve(script).toString()),
                                Stream.of(arguments))
                        .toArray(String[]::new))) {
            List<String> output = node.output();
            assertThat(node.status()).as("%s", node.errors()).isZero();
            return output;
        }
    }

    @ParameterizedTest
    @CsvSource({
        "mqtt.js, ws, /, 3",
        "mqtt.js, ws, /mqtt, 4",
        "mqtt.js, wss, /, 5",
        "paho, ws, /, 3",
        "paho, wss, /mqtt, 4"
    })
    void aLargeMessageComesBack(String library, String scheme, String path, String version) throws Exception {
        new TestAuthority(directory).issue("server");
        try (var server = new TestServer(
                directory,
                scheme.equals("ws") ? "ws_port = 0" : "wss_port = 0\ncertificate = 'server.crt'\nkey = 'server.key'")) {
            assertThat(run("echo.js", library, scheme + "://127.0.0.1:" + server.broker.port() + path, version))
                    .containsExactly("echoed");
        }
    }

    @Test
    void aPageIsDisconnectedAtExpiryAndReturnsWithAFreshTokenInItsUrl() throws Exception {
        try (var server = new TestServer(directory, "ws_port = 0\njwt_secret = '" + TokenTest.SECRET + "'")) {
            assertThat(run("refresh.js", server.broker.uri().toString(), TokenTest.SECRET))
                    .containsExactly("connected false", "disconnected 160", "connected true");
        }
    }
}
