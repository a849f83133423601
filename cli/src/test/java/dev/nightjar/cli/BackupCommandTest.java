package dev.nightjar.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.testing.Hello;
import dev.nightjar.testing.Packets;
import dev.nightjar.testing.TestClient;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class BackupCommandTest {
    @TempDir
    Path directory;

    @Test
    void aBackupOfAServingBrokerRestoresToAnotherDirectory() throws Exception {
        try (var broker = NightjarCommand.start(directory, "serve", "--port", "0");
                var client = TestClient.connect(broker.port(), Hello.of("c"))) {
            client.publish(Packets.retained("t", "before", 1));
            try (var second = NightjarCommand.start(directory, "serve", "--port", "0")) {
                assertThat(second.status()).isEqualTo(1);
                assertThat(second.errors())
                        .singleElement()
                        .asString()
                        .endsWith("nightjar-data is in use by another broker");
            }
            try (var backup = NightjarCommand.start(directory, "backup", "state.zip")) {
                assertThat(backup.status()).as("%s", backup.errors()).isZero();
            }
            client.publish(Packets.retained("t", "after", 1));
        }
        try (var restore = NightjarCommand.start(directory, "restore", "state.zip", "--data-dir", "copy")) {
            assertThat(restore.status()).isZero();
        }
        try (var broker = NightjarCommand.start(directory, "serve", "--port", "0", "--data-dir", "copy");
                var client = TestClient.connect(broker.port(), Hello.of("c"))) {
            assertThat(client.subscribe("t", 0).receive().text()).isEqualTo("before");
        }
    }
}
