package dev.nightjar.storage.internal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.Nightjar;
import dev.nightjar.api.Limit;
import dev.nightjar.api.Message;
import dev.nightjar.testing.Eventually;
import dev.nightjar.testing.Hello;
import dev.nightjar.testing.Packets;
import dev.nightjar.testing.TestClient;
import dev.nightjar.util.Disk;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DiskSpaceTest {
    @TempDir
    Path directory;

    private final Random random = new Random(1);

    private Message noise(String topic) {
        byte[] payload = new byte[20_000];
        random.nextBytes(payload);
        return Message.to(topic).payload(payload).build();
    }

    private long databaseBytes() throws IOException {
        return Disk.list(directory.resolve("store")).stream()
                .mapToLong(file -> file.toFile().length())
                .sum();
    }

    @Test
    void aFullStoreRefusesTheLargestQueueAndRecoversWhileAnotherSessionNeverReturns() throws Exception {
        try (var broker = Directories.broker(directory)
                        .limit(Limit.STORE_BYTES, 16 << 20)
                        .start();
                var publisher = TestClient.connect(broker.port(), Hello.of("publisher"))) {
            TestClient.connect(broker.port(), Hello.durable("abandoned"))
                    .subscribe("rare", 1)
                    .disconnect();
            TestClient.connect(broker.port(), Hello.durable("returning"))
                    .subscribe("busy", 1)
                    .disconnect();
            int accepted = 0;
            for (; publisher.publish(noise("busy")) == 0; accepted++) {
                if (accepted % 50 == 0) {
                    assertThat(publisher.publish(noise("rare"))).isZero();
                }
            }
            assertThat(accepted).isBetween(450, 680);
            assertThat(publisher.publish(noise("rare"))).isZero();

            try (var returning = TestClient.connect(broker.port(), Hello.durable("returning"))) {
                for (int i = 0; i < accepted; i++) {
                    returning.receive();
                }
            }
            Eventually.holds(() -> assertThat(databaseBytes()).isLessThan(3 << 20));
            Eventually.holds(() -> assertThat(publisher.publish(noise("busy"))).isZero());
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void theSpaceOfOneLargeWriteComesBackAlsoAcrossARestart(boolean restart) throws Exception {
        byte[] payload = new byte[14 << 20];
        random.nextBytes(payload);
        Nightjar broker = Directories.broker(directory)
                .limit(Limit.STORE_BYTES, restart ? 0 : 16 << 20)
                .start();
        broker.publish(Message.to("t").payload(payload).retain(true).build()).join();
        if (restart) {
            broker.close();
            broker = Directories.broker(directory).start();
        }
        broker.publish(Packets.retained("t", "", 1)).join();
        if (restart) {
            broker.close();
            broker = Directories.broker(directory).start();
        }
        try (Nightjar running = broker) {
            Eventually.holds(() -> assertThat(databaseBytes()).isLessThan(1 << 20));
            Eventually.holds(() -> assertThat(running.publish(
                            Message.to("t").payload(payload).retain(true).build()))
                    .succeedsWithin(Duration.ofSeconds(30)));
        }
    }
}
