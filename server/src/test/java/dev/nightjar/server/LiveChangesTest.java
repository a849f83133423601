package dev.nightjar.server;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.nightjar.Nightjar;
import dev.nightjar.server.testing.ApiClient;
import dev.nightjar.server.testing.MockWebhook;
import dev.nightjar.server.testing.TestAuthority;
import dev.nightjar.server.testing.TestServer;
import dev.nightjar.testing.Eventually;
import dev.nightjar.testing.Hello;
import dev.nightjar.testing.Logs;
import dev.nightjar.testing.Packets;
import dev.nightjar.testing.TestClient;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Routes and bridges that change while the broker runs, by the HTTP API and by the configuration file. */
class LiveChangesTest {
    @TempDir
    Path directory;

    private static String route(MockWebhook webhook, String more) {
        return "{'name':'r','filter':'t/#','mode':'batch','url':'" + webhook.url() + "'" + more + "}";
    }

    private static List<String> topics(MockWebhook webhook, int count) throws InterruptedException {
        return webhook.taken(count).stream()
                .map(event -> event.get("subject").asText())
                .toList();
    }

    @Test
    void aRoutesQueueSurvivesAPauseAndAChangeAndEndsWithTheRoute() throws Exception {
        try (var first = new MockWebhook();
                var second = new MockWebhook();
                var server = TestServer.withHttp(directory, "");
                TestClient device = server.client(Hello.of("d"))) {
            ApiClient root = server.http("root");
            assertThat(root.post("routes", route(first, "")).status()).isEqualTo(201);
            assertThat(root.post("routes", route(second, "")).status()).isEqualTo(409);
            device.publish("t/1", "", 1);
            assertThat(topics(first, 1)).containsExactly("t/1");

            assertThat(root.put("routes/r", "{'paused':true}")
                            .json()
                            .get("state")
                            .asText())
                    .isEqualTo("paused");
            device.publish("t/2", "", 1);
            assertThat(root.put("routes/r", route(second, ",'timeout_seconds':0"))
                            .text())
                    .contains("timeout_seconds must be from 1");
            assertThat(root.get("routes/r").json().get("queued").asInt()).isOne();

            root.put("routes/r", route(second, "").replace("t/#", "u/#"));
            assertThat(device.publish("t/3", "", 1)).isEqualTo(0x10);
            device.publish("u/4", "", 1);
            assertThat(topics(second, 2)).containsExactly("t/2", "u/4");
            assertThat(first.hasMore()).isFalse();

            second.status = body -> 503;
            device.publish("u/5", "", 1);
            assertThat(root.delete("routes/r").status()).isEqualTo(204);
            assertThat(List.of(
                            root.get("routes/r").status(),
                            root.get("routes/r/queue").status()))
                    .containsOnly(404);
        }
    }

    @Test
    void secretsAreHiddenAndSurviveBeingSentBackHidden() throws Exception {
        try (var webhook = new MockWebhook();
                var server = TestServer.withHttp(directory, "")) {
            ApiClient root = server.http("root");
            JsonNode shown = root.post("routes", route(webhook, ",'secret':'hunter2','headers':{'X-Key':'hunter3'}"))
                    .json();
            assertThat(shown.toString()).doesNotContain("hunter", "/secret");
            assertThat(root.put("routes/r", shown.get("settings").toString().replace("batch", "binary"))
                            .status())
                    .isEqualTo(200);
            server.broker.publish(Packets.message("t/1", "", 1)).join();
            assertThat(webhook.next().headers().getFirst("X-Key")).isEqualTo("hunter3");
            assertThat(root.put("routes/r", "{'filter':'t','url':'http://127.0.0.1:1/','headers':{'X-Key':'******'}}")
                            .status())
                    .as("for another host")
                    .isEqualTo(400);
            assertThat(root.post("routes", shown.get("settings").toString().replace("\"r\"", "\"copy\""))
                            .status())
                    .isEqualTo(400);
        }
    }

    @Test
    void aBridgeIsMadePausedChangedAndDeleted() throws Exception {
        try (var cloud = Nightjar.builder().port(0).inMemory().start();
                var server = TestServer.withHttp(directory, "");
                TestClient above =
                        TestClient.connect(cloud.port(), Hello.of("above")).subscribe("#", 1);
                TestClient device = server.client(Hello.of("d"))) {
            ApiClient root = server.http("root");
            String bridge = "{'name':'up','address':'127.0.0.1:" + cloud.port()
                    + "','username':'u','password':'hunter2','topic':[{'pattern':'t/#'%s}]}";
            assertThat(root.post("bridges", bridge.formatted("")).text()).contains("\"password\":\"******\"");
            device.publish("t/1", "", 2);
            assertThat(above.receive().message().topic()).isEqualTo("t/1");

            assertThat(root.put("bridges/up", "{'paused':true}").text())
                    .contains("\"connected\":false", "it is paused");
            device.publish("t/2", "", 2);
            assertThat(root.put("bridges/up", bridge.formatted(",'qos':3")).text())
                    .contains("topic[0]", "qos must be");
            root.put("bridges/up", bridge.formatted(",'remote_prefix':'site/'"));
            assertThat(above.receive().message().topic()).isEqualTo("site/t/2");

            assertThat(root.delete("bridges/up").status()).isEqualTo(204);
            assertThat(device.publish("t/3", "", 1)).isEqualTo(0x10);
            assertThat(device.subscribe("$SYS/broker/connection/up/state", 0)
                            .receive()
                            .text())
                    .isEqualTo("0");
            Eventually.holds(
                    () -> assertThat(cloud.admin().session("up").orElseThrow().connected())
                            .isFalse());
        }
    }

    @Test
    void aChangedFileIsAppliedAndABadOneIsNot() throws Exception {
        try (var first = new MockWebhook();
                var second = new MockWebhook();
                var server = TestServer.withHttp(directory, first.route("filter = \"t/#\"\nmode = \"batch\""));
                TestClient device = server.client(Hello.of("d"));
                var logs = new Logs()) {
            ApiClient root = server.http("root");
            assertThat(List.of(
                            root.put("routes/r", "{'paused':true}"),
                            root.delete("routes/r"),
                            root.post("routes", route(first, ""))))
                    .allMatch(answer -> answer.status() == 409);
            Path file = directory.resolve("nightjar.toml");
            String toml = Files.readString(file);
            first.status = body -> 503;
            device.publish("t/1", "", 1);

            Files.writeString(file, toml.replace(first.url(), second.url()) + "fliter = 1");
            server.reload();
            assertThat(logs.lines())
                    .anyMatch(line -> line.contains("Keeping the previous configuration") && line.contains("fliter"));
            assertThat(second.hasMore()).isFalse();

            Files.writeString(
                    file,
                    "threads = 1\n" + toml.replace(first.url(), second.url()).replace("t/#", "u/#"));
            server.reload();
            device.publish("u/2", "", 1);
            assertThat(topics(second, 2)).containsExactly("t/1", "u/2");
            assertThat(logs.lines()).contains("These changes to the configuration need a restart: threads");

            Files.writeString(file, toml.substring(0, toml.indexOf("[[route]]")));
            server.reload();
            assertThat(root.get("routes").json()).isEmpty();
            assertThat(device.publish("u/3", "", 1)).isEqualTo(0x10);
        }
    }

    @Test
    void aLifecycleEventHasTheClientsAddress() throws Exception {
        try (var webhook = new MockWebhook();
                var server = new TestServer(directory, webhook.route("client_events = true\nmode = \"batch\""))) {
            server.client(Hello.of("d")).disconnect();
            assertThat(webhook.taken(2))
                    .map(event -> event.at("/data/clientAddress").asText())
                    .containsExactly("127.0.0.1", "127.0.0.1");
        }
    }

    @Test
    void aStoredBridgeUsesItsTlsFilesAsTheyAreAtEachAttempt() throws Exception {
        Path remote = Files.createDirectory(directory.resolve("remote"));
        new TestAuthority(remote).issue("cloud");
        var _ = new TestAuthority(directory);
        try (var cloud = new TestServer(remote, "tls_port = 0\ncertificate = \"cloud.crt\"\nkey = \"cloud.key\"");
                var server = TestServer.withHttp(directory, "")) {
            ApiClient root = server.http("root");
            root.post(
                    "bridges",
                    "{'name':'up','address':'127.0.0.1:" + cloud.broker.port()
                            + "','ca':'ca.crt','longest_retry_seconds':1,'topic':[{'pattern':'t'}]}");
            Eventually.holds(() -> assertThat(
                            root.get("bridges/up").json().get("problem").asText())
                    .startsWith("mqtts://"));
            Files.copy(remote.resolve("ca.crt"), directory.resolve("ca.crt"), StandardCopyOption.REPLACE_EXISTING);
            Eventually.holds(() -> assertThat(
                            root.get("bridges/up").json().get("connected").asBoolean())
                    .isTrue());
        }
    }
}
