package dev.nightjar.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.testing.Hello;
import dev.nightjar.testing.TestClient;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CommandTest {
    @TempDir
    Path directory;

    @ParameterizedTest
    @ValueSource(strings = {"-Depoll", "-Dio.netty.transport.noNative=true"})
    void sigtermTellsClientsAndExitsCleanly(String transport) throws Exception {
        try (var broker = NightjarCommand.start(directory, transport, "serve", "--port", "0");
                var client = TestClient.connect(broker.port(), Hello.of("c"))) {
            assertThat(broker.line()).endsWith("nightjar-data");
            assertThat(broker.line()).startsWith("Try: mosquitto_sub").contains("-p " + broker.port());
            client.subscribe("t", 1).publish("t", "x".repeat(3_000_000), 1);
            assertThat(client.receive().text()).hasSize(3_000_000);
            broker.process.toHandle().destroy();
            assertThat(client.expectDisconnect()).isEqualTo(0x8B);
            assertThat(broker.status()).isZero();
            assertThat(broker.errors()).isEmpty();
        }
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "serve --prot 1 | did you mean --port",
                "serve --port many | --port must be a whole number",
                "serve --port 70000 | from 0 to 65535",
                "serve --threads 0 | from 1 to 63",
                "serve --port 0 --bind 0.0.0.0 | --allow-anonymous",
                "srve | did you mean serve",
                "serve --acl-file= | --acl-file is empty",
                "serve --port --jwt-secret=hunter2 | found '--jwt-secret';"
            },
            quoteCharacter = '`')
    void anErrorGetsOneLine(String arguments, String words) throws Exception {
        try (var command = NightjarCommand.start(directory, arguments.split(" ", -1))) {
            assertThat(command.status()).isNotZero();
            assertThat(command.errors())
                    .singleElement()
                    .asString()
                    .startsWith("nightjar: ")
                    .contains(words);
        }
    }

    @Test
    void aTakenPortGetsOneLine() throws Exception {
        try (var taken = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
                var command = NightjarCommand.start(directory, "serve", "--port", "" + taken.getLocalPort())) {
            assertThat(command.status()).isEqualTo(1);
            assertThat(command.errors())
                    .containsExactly("nightjar: cannot listen on 127.0.0.1:" + taken.getLocalPort()
                            + ": Address already in use");
        }
    }
}
