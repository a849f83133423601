package dev.nightjar.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import dev.nightjar.api.Message;
import dev.nightjar.testing.Eventually;
import dev.nightjar.testing.Hello;
import dev.nightjar.testing.Packets;
import dev.nightjar.testing.TestClient;
import io.netty.handler.codec.mqtt.MqttMessage;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FloodTest {
    @TempDir
    Path directory;

    @Test
    @EnabledOnOs(OS.LINUX)
    void aFloodOfSocketsLeavesTheStoreItsDescriptors() throws Exception {
        try (var broker = NightjarCommand.startWithDescriptors(1024, directory, "serve", "--port", "0");
                var writer = TestClient.connect(broker.port(), Hello.of("writer"))) {
            new MisbehavingClients(broker.port()).holdIdleSockets(1100, () -> {
                Eventually.holds(() -> assertThat(broker.errors()).anyMatch(line -> line.contains("raise ulimit")));
                for (int i = 0; i < 12; i++) {
                    assertThat(writer.publish(Packets.retained("t" + i, "x".repeat(8 << 20), 1)))
                            .isZero();
                }
            });
            Eventually.holds(() -> assertThatCode(() ->
                            TestClient.connect(broker.port(), Hello.of("later")).disconnect())
                    .doesNotThrowAnyException());
        }
    }

    @ParameterizedTest
    @CsvSource({"100, 600000", "60000, 4000", "8000000, 25"})
    void subscribersThatNeverReadLeaveASmallBrokerServingEveryoneElse(int size, int count) throws Exception {
        var stuck = new ArrayList<TestClient>();
        try (var broker = NightjarCommand.start(
                        directory, "-Xmx128m", "-XX:MaxDirectMemorySize=128m", "serve", "--port", "0", "--in-memory");
                var healthy =
                        TestClient.connect(broker.port(), Hello.of("healthy")).subscribe("t/#", 0);
                var publisher = TestClient.connect(broker.port(), Hello.of("publisher"))) {
            for (int i = 0; i < 60; i++) {
                stuck.add(TestClient.connect(broker.port(), Hello.of("stuck" + i))
                        .subscribe(i < 50 ? "t/" + i % 5 : "t/#", i % 2));
            }
            int batch = Math.max(1, 100_000 / size);
            // QoS 0 is shed if its reader pauses, so the flood keeps close behind it.
            var unread = new Semaphore(2 * batch);
            CompletableFuture<Void> flood = CompletableFuture.runAsync(() -> {
                for (int sent = 0; sent < count; sent += batch) {
                    int first = sent;
                    unread.acquireUninterruptibly(batch);
                    publisher.pipeline(
                            batch,
                            i -> Message.to("t/" + (first + i) % 5)
                                    .payload(new byte[size])
                                    .build());
                    for (int acks = 0; acks < batch; ) {
                        List<MqttMessage> packets = publisher.await();
                        assertThat(packets).isNotEmpty().allMatch(packet -> Packets.reasonCode(packet) == 0);
                        acks += packets.size();
                    }
                }
            });
            for (int received = 0; received < count; ) {
                List<MqttMessage> packets = healthy.await();
                assertThat(packets)
                        .as("after %d messages: %s", received, broker.errors())
                        .isNotEmpty();
                received += packets.size();
                unread.release(packets.size());
            }
            flood.join();
            TestClient.connect(broker.port(), Hello.of("newcomer")).disconnect();
            assertThat(broker.errors())
                    .allMatch(line -> line.matches(".*(Disconnected client|The subscriber) \"stuck.*"));
        } finally {
            stuck.forEach(TestClient::close);
        }
    }
}
