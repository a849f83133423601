package dev.nightjar.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.server.testing.ChildProcess;
import dev.nightjar.server.testing.TestServer;
import dev.nightjar.testing.Eventually;
import dev.nightjar.testing.Hello;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The trace command, against a server in this JVM. */
class TraceCommandTest {
    @TempDir
    Path directory;

    @Test
    void theCommandPrintsStepsWithTheClientsTextQuoted() throws Exception {
        try (var server = TestServer.withHttp(directory, "");
                ChildProcess command = NightjarCommand.start(
                        directory,
                        "trace",
                        "-t",
                        "#",
                        "--seconds",
                        "60",
                        "--url",
                        server.httpAddress().toString(),
                        "--api-keys-file",
                        "keys")) {
            Eventually.holds(() -> assertThat(command.errors()).contains("Tracing for 60 s"));
            server.client(Hello.of("w")).publish("open/a", "\u001B[2J", 1);
            assertThat(command.line())
                    .contains("published", "\"open/a\" \"w\" at QoS 1")
                    .doesNotContain("\u001B");
            assertThat(command.line()).contains("no_subscriber");
        }
    }
}
