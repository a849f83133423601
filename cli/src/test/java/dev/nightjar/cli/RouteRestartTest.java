package dev.nightjar.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.nightjar.server.testing.ApiClient;
import dev.nightjar.server.testing.ChildProcess;
import dev.nightjar.server.testing.MockWebhook;
import dev.nightjar.testing.Eventually;
import dev.nightjar.testing.Hello;
import dev.nightjar.testing.TestClient;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Routes of a real process that is killed and started again. */
class RouteRestartTest {
    @TempDir
    Path directory;

    private MockWebhook webhook;

    @BeforeEach
    void open() throws IOException {
        webhook = new MockWebhook();
    }

    @AfterEach
    void close() {
        webhook.close();
    }

    @Test
    void aConnectionThatACrashEndedIsReportedAtTheNextStart() throws Exception {
        webhook.status = body -> 503;
        Files.writeString(
                directory.resolve("n.toml"), "port = 0\n" + webhook.route("client_events = true\nmode = \"batch\""));
        TestClient client;
        try (ChildProcess broker = NightjarCommand.start(directory, "serve", "-c", "n.toml")) {
            client = TestClient.connect(broker.port(), Hello.of("d"));
        }
        client.close();
        webhook.status = body -> 200;
        try (ChildProcess broker = NightjarCommand.start(directory, "serve", "-c", "n.toml")) {
            broker.port();
            assertThat(webhook.taken(2))
                    .map(event -> event.get("type").asText() + " "
                            + event.get("subject").asText())
                    .containsExactly(
                            "Microsoft.EventGrid.MQTTClientSessionConnected clients/d/sessions/d",
                            "Microsoft.EventGrid.MQTTClientSessionDisconnected clients/d/sessions/d");
        }
    }

    @Test
    void whatHttpAcknowledgedSurvivesAKillAndArrivesInOrderUnderTheSameIds() throws Exception {
        webhook.status = body -> 503;
        Files.writeString(directory.resolve("keys"), ApiClient.KEYS);
        Files.writeString(
                directory.resolve("n.toml"),
                "port = 0\nhttp_port = 0\napi_keys_file = \"keys\"\nlog_format = \"json\"\n"
                        + webhook.route("filter = \"c/#\"\nmode = \"batch\""));
        String firstId;
        try (ChildProcess broker = NightjarCommand.start(directory, "serve", "-c", "n.toml")) {
            String bulk = IntStream.range(0, 20_000)
                    .mapToObj(i -> "{'topic':'c/%d','payload':'','qos':%d}".formatted(i, i % 3))
                    .collect(Collectors.joining(",", "[", "]"));
            assertThat(ApiClient.as("root", broker.httpAddress())
                            .post("publish/bulk", bulk)
                            .status())
                    .isEqualTo(200);
            firstId = webhook.next().json().at("/0/id").asText();
            Eventually.holds(() -> assertThat(broker.errors())
                    .anyMatch(line -> ApiClient.read(line).get("level").asText().equals("WARN")));
        }
        webhook.status = body -> 200;
        try (ChildProcess broker = NightjarCommand.start(directory, "serve", "-c", "n.toml")) {
            broker.port();
            List<JsonNode> events = webhook.taken(20_000);
            assertThat(events)
                    .map(event -> event.get("subject").asText())
                    .isEqualTo(
                            IntStream.range(0, 20_000).mapToObj(i -> "c/" + i).toList());
            assertThat(events)
                    .map(event -> event.get("id").asText())
                    .startsWith(firstId)
                    .doesNotHaveDuplicates();
        }
    }

    @Test
    void theQueueOfARemovedRouteIsListedUntilItIsPurged() throws Exception {
        Files.writeString(directory.resolve("keys"), ApiClient.KEYS);
        String base = "port = 0\nhttp_port = 0\napi_keys_file = 'keys'\n";
        Path file = Files.writeString(
                directory.resolve("stored.toml"),
                base
                        + "[[route]]\nname = 'old'\nfilter = '#'\nurl = 'http://127.0.0.1:%d'\n"
                                .formatted(ChildProcess.freePort()));
        try (var broker = NightjarCommand.start(directory, "serve", "--config", file.toString());
                var publisher = TestClient.connect(broker.port(), Hello.of("publisher"))) {
            publisher.publish("t", "waits", 1);
        }
        Files.writeString(file, base);
        try (var broker = NightjarCommand.start(directory, "serve", "--config", file.toString())) {
            ApiClient http = ApiClient.as("root", broker.httpAddress());
            JsonNode queue = http.get("queues").json().get("data").get(0);
            assertThat(Stream.of("kind", "name", "removed", "messages")
                            .map(name -> queue.get(name).asText()))
                    .containsExactly("route", "old", "true", "1");
            assertThat(http.get("/metrics").text())
                    .contains("nightjar_unread_queue_bytes{kind=\"route\",name=\"old\"}");
            http.delete("routes/old/queue");
            assertThat(http.get("queues").json().get("data")).isEmpty();
            assertThat(http.get("/metrics").text()).doesNotContain("unread_queue");
        }
    }
}
