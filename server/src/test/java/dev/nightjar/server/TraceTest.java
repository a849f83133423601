package dev.nightjar.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import dev.nightjar.api.Message;
import dev.nightjar.server.testing.ApiClient;
import dev.nightjar.server.testing.TestServer;
import dev.nightjar.testing.Eventually;
import dev.nightjar.testing.Hello;
import dev.nightjar.testing.Packets;
import dev.nightjar.testing.TestClient;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TraceTest {
    @TempDir
    Path directory;

    private TestServer server;
    private ApiClient http;

    @BeforeEach
    void start() throws IOException {
        Files.writeString(directory.resolve("acl"), "topic open/#\n");
        server = TestServer.withHttp(directory, "acl_file = \"acl\"\nqueued_messages_per_session = 1\n");
        http = server.http("reader");
    }

    @AfterEach
    void stop() {
        server.close();
    }

    private String trace(String request) {
        return "traces/" + http.post("traces", request).json().get("id").asText();
    }

    private void shows(String trace, String... steps) throws Exception {
        Eventually.holds(() -> assertThat(http.get(trace).json().get("data"))
                .map(event -> event.get("payload").asText() + " "
                        + event.get("clientid").asText() + " "
                        + event.get("fate").asText())
                .containsExactlyInAnyOrder(steps));
    }

    @Test
    void whatHappensWhileAClientIsAwayIsTraced() throws Exception {
        server.client(Hello.durable("away")).subscribe("open/#", 1).disconnect();
        TestClient writer = server.client(Hello.of("w"));
        String trace = trace("{'topic':'open/+'}");
        writer.publish("open/not/traced", "x", 0);
        writer.publish("open/a", "0", 0);
        writer.publish(
                Message.to("open/a").payload("1").expiry(Duration.ofSeconds(1)).build());
        writer.publish("open/a", "2", 1);
        shows(
                trace,
                "0 w published",
                "0 away offline",
                "1 w published",
                "1 away queued",
                "1 away expired",
                "2 w published",
                "2 away queue_full");
    }

    @Test
    void whatIsLostWithItsQueueIsTraced() throws Exception {
        server.client(Hello.durable("purged")).subscribe("open/#", 1).disconnect();
        server.client(Hello.durable("ended"))
                .subscribe("open/#", 1)
                .subscribe("$share/g/open/#", 1)
                .disconnect();
        String trace = trace("{'topic':'#'}");
        server.client(Hello.of("w")).publish("open/a", "m", 1);
        server.http("root").delete("clients/purged/queue");
        server.client(Hello.of("ended"));
        shows(
                trace,
                "m w published",
                "m purged queued",
                "m purged purged",
                "m ended queued",
                "m ended session_ended",
                "m $share/g/open/# queued",
                "m $share/g/open/# session_ended");
    }

    @Test
    void aClientsTraceHasWhatItPublishesAndWhatItIsToGet() throws Exception {
        TestClient traced = server.client(Hello.of("c")).subscribe("open/in", 2);
        TestClient other = server.client(Hello.of("o")).subscribe("open/out", 0);
        String trace = trace("{'clientid':'c'}");
        traced.publish("open/out", "a", 1);
        traced.publish("closed", "b", 1);
        other.publish("open/in", "c", 2);
        other.publish("open/out", "unrelated", 1);
        traced.receive();
        shows(trace, "a c published", "a o delivered", "b c not_authorized", "c c delivered", "c c acknowledged");
        assertThat(http.get(trace).text()).contains("it may not publish here: no access rule allows it");
    }

    @Test
    void aTraceStopsByItselfAndNoKeyTakesAllEightPlaces() throws Exception {
        String full = trace("{'topic':'#','max_events':3}");
        String brief = trace("{'topic':'x','seconds':1}");
        server.client(Hello.of("w")).pipeline(100, i -> Packets.message("open/a", "", 0));
        Eventually.holds(
                () -> assertThat(http.get(brief).json().get("ended").asText()).isEqualTo("its time is up"));
        assertThat(http.get(full).text()).contains("\"next\":3", "it has its 3 events");
        String others = "traces/"
                + server.http("root")
                        .post("traces", "{'topic':'#'}")
                        .json()
                        .get("id")
                        .asText();
        for (int i = 0; i < 20; i++) {
            assertThat(http.post("traces", "{'topic':'#'}").status()).isEqualTo(201);
        }
        assertThat(http.get(others).status()).isEqualTo(404);
        assertThat(server.http("root").get(others).json().get("ended").isNull()).isTrue();
        Runnable start = () -> server.broker.admin().trace("#", null, Duration.ofMinutes(1), 1);
        IntStream.range(0, 3).forEach(i -> start.run());
        assertThatThrownBy(start::run).hasMessageContaining("8 traces");
    }

    @Test
    void aFloodIsSampledAndSaysSoWhileAQuietClientStillShows() throws Exception {
        String bench =
                "workbenches/" + http.post("workbenches", "").json().get("id").asText();
        http.post(bench + "/subscriptions", "{'topic':'open/#','qos':1}");
        assertThat(http.get("topics/levels").json().get("sampled").asBoolean()).isFalse();
        TestClient flood = server.client(Hello.of("flood"));
        flood.pipeline(100_000, i -> Packets.message("open/flood/" + i % 10, "", 0));
        server.client(Hello.of("quiet")).publish("open/quiet", "here", 1);
        flood.ping();
        ApiClient.Response levels = http.get("topics/levels?prefix=open/");
        assertThat(levels.column("name")).containsExactly("flood", "quiet");
        assertThat(levels.json().get("sampled").asBoolean()).isTrue();
        JsonNode taken = http.get(bench + "/messages").json();
        assertThat(taken.get("data")).hasSize(200);
        assertThat(taken.get("skipped").asBoolean()).isTrue();
        Eventually.holds(() -> {
            flood.publish("open/later", "", 1);
            assertThat(http.get(bench + "/messages").column("topic")).contains("open/later");
        });
    }
}
