package dev.nightjar.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.Nightjar;
import dev.nightjar.admin.SessionInfo;
import dev.nightjar.api.Message;
import dev.nightjar.server.testing.MockWebhook;
import dev.nightjar.testing.Eventually;
import dev.nightjar.testing.Hello;
import dev.nightjar.testing.Packets;
import dev.nightjar.testing.TestClient;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.io.TempDir;

/**
 * One cluster of real processes, seeded with a single node's data, under mutual TLS, with a bridge and a route. Starting it
 * is slow, so the cases share it, and those that change its members come last.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class SeededClusterTest {
    /** Long enough to be stored compressed, and varied enough to be so long still. */
    private static final String FROM_BEFORE =
            IntStream.range(0, 3000).mapToObj(i -> "from before " + i).collect(Collectors.joining());

    private Path directory;
    private Nodes nodes;
    private List<NodeProcess> all;
    private NodeProcess a;
    private NodeProcess b;
    private NodeProcess c;
    private NodeProcess d;
    private MockWebhook webhook;
    private Nightjar cloud;
    private TestClient above;

    @BeforeAll
    void start(@TempDir Path temporary) throws Exception {
        directory = temporary;
        nodes = new Nodes(directory);
        all = nodes.named("a", "b", "c", "d");
        a = all.get(0);
        b = all.get(1);
        c = all.get(2);
        d = all.get(3);
        try (Nightjar single = singleNode("a")) {
            TestClient.connect(single.port(), Hello.durable("sleeper"))
                    .subscribe("in/#", 1)
                    .disconnect();
            single.publish(Packets.message("in/1", FROM_BEFORE, 1)).join();
            single.publish(Message.to("large")
                            .payload(new byte[5 << 20])
                            .retain(true)
                            .build())
                    .join();
        }
        webhook = new MockWebhook();
        cloud = Nightjar.builder().port(0).inMemory().start();
        above = TestClient.connect(cloud.port(), Hello.of("above")).subscribe("out/#", 2);
        Files.writeString(
                directory.resolve("n.toml"),
                """
                cluster_tls = "certs"
                snapshot_bytes = "1MB"
                queued_messages_per_session = 1000
                [[bridge]]
                name = "up"
                address = "mqtt://127.0.0.1:%d"
                [[bridge.topic]]
                pattern = "out/#"
                """.formatted(cloud.port()) + webhook.route("filter = \"out/#\"\nmode = \"batch\""));
        NightjarCommand.run(0, directory, "cluster", "certificates", "certs", "--peers", NodeProcess.peers(all));
        c.jvmOptions.add("-Dorg.apache.ratis.thirdparty.io.netty.handler.ssl.noOpenSsl=true");
        Nodes.start(List.of(a, b, c), "-c", "n.toml");
    }

    @AfterAll
    void stop() throws Exception {
        nodes.close();
        cloud.close();
        webhook.close();
    }

    private Nightjar singleNode(String name) {
        return Nightjar.builder().port(0).dataDirectory(directory.resolve(name)).start();
    }

    private List<String> administer(String... words) throws Exception {
        return nodes.administer(
                0, b, Stream.concat(Stream.of(words), Stream.of("-c", "n.toml")).toArray(String[]::new));
    }

    @Test
    @Order(1)
    void theSeedsQueuesAndRetainedMessagesAreOnEveryNode() {
        try (TestClient sleeper = b.client(Hello.durable("sleeper"));
                TestClient reader = c.client(Hello.of("reader"))) {
            assertThat(sleeper.receive().text()).isEqualTo(FROM_BEFORE);
            assertThat(reader.subscribe("large", 0).receive().message().payload())
                    .hasSize(5 << 20);
        }
    }

    @Test
    @Order(1)
    void aRequestIsAnsweredFromAnotherNode() {
        assertThat(a.http.post("request", "{'topic':'nobody','payload':''}").status())
                .isEqualTo(503);
        try (TestClient responder = b.client(Hello.of("responder")).subscribe("ask", 1)) {
            responder.publish("caught/up", "", 1);
            a.client(Hello.of("barrier")).disconnect();
            var call = a.http.postLater("request", "{'topic':'ask','payload':''}");
            responder.publish(responder.receive().message().responseTopic().orElseThrow(), "here", 0);
            assertThat(call.join().json().get("payload").asText()).isEqualTo("here");
        }
    }

    @Test
    @Order(1)
    void eachNodeKnowsTheClientsOfTheOthers() throws Exception {
        TestClient client = b.client(Hello.of("listed"));
        Eventually.holds(() -> {
            assertThat(c.http.get("clients/listed").json().path("node").asText())
                    .isEqualTo("b");
            assertThat(a.http.get("/metrics").text()).contains("nightjar_node_clients{node=\"b\"} 1.0");
        });
        client.disconnect();
    }

    @Test
    @Order(1)
    void theBridgeAndTheRouteRunOnOneNode() throws Exception {
        assertForwardedOnce(b, "out/1");
    }

    private void assertForwardedOnce(NodeProcess through, String topic) throws Exception {
        try (TestClient publisher = through.client(Hello.of("publisher"))) {
            publisher.publish(topic, "", 2);
        }
        assertThat(above.receive().message().topic()).isEqualTo(topic);
        assertThat(webhook.taken(1)).map(event -> event.get("subject").asText()).containsExactly(topic);
    }

    /** This also leaves the bridge and the route with a node that is removed later. */
    @Test
    @Order(2)
    void aLowerLimitOnOneNodeDoesNotApplyAndIsNamed() throws Exception {
        b.terminate();
        b.start(List.of(a, b, c), "-c", "n.toml", "--queued-messages-per-session", "10");
        b.awaitReady();
        b.client(Hello.durable("away")).subscribe("limited", 1).disconnect();
        try (TestClient publisher = b.client(Hello.of("publisher"))) {
            IntStream.range(0, 20).forEach(i -> publisher.publish("limited", "", 1));
        }
        assertThat(b.http.get("clients/away").json().get("mqueue_len").asInt()).isEqualTo(20);
        b.client(Hello.of("away")).disconnect();

        String warning =
                "queued_messages_per_session (a: 1000, b: 10, c: 1000). The most generous applies to all: 1000";
        c.awaitLog(warning);
        assertThat(c.http.get("nodes/warnings").text()).contains(warning);
        assertThat(administer("status")).anyMatch(line -> line.contains(warning));
    }

    @Test
    @Order(3)
    void aNewNodeCatchesUpFromASnapshot() throws Exception {
        try (TestClient publisher = b.client(Hello.of("publisher"))) {
            IntStream.range(0, 20).forEach(i -> publisher.publish("bulk", "x".repeat(1 << 20), 1));
        }
        Eventually.holds(() -> assertThat(a.segments().getFirst().getFileName().toString())
                .as("the oldest segment")
                .doesNotStartWith("log_0-"));
        d.start(all, "-c", "n.toml");
        d.awaitLog("cluster add d=");
        administer("add", NodeProcess.peers(List.of(d)));
        d.awaitReady();
        d.awaitLog("from the snapshot");
    }

    @Test
    @Order(4)
    void removedNodesExitAndLeaveTheirWorkToTheRest() throws Exception {
        a.close();
        administer("remove", "a");
        administer("remove", "c");
        assertThat(c.child.status()).isOne();
        Eventually.holds(() -> assertThat(b.http.get("/metrics").text().lines())
                .as("the series of the nodes, without those that were removed")
                .filteredOn(line -> line.startsWith("nightjar_node_"))
                .hasSize(6)
                .allMatch(line -> line.matches(".*node=\"[bd]\".*"))
                .filteredOn(line -> line.matches("nightjar_node_leader.* 1.0"))
                .hasSize(1));
        assertForwardedOnce(d, "out/2");
    }

    @Test
    @Order(1)
    void aCommandWithoutCertificatesGetsNoAnswer() throws Exception {
        assertThat(nodes.administer(1, b, "status")).anyMatch(line -> line.contains("unreachable"));
    }

    @Test
    @Order(5)
    void aRunningNodesBackupRestoresAsASingleNode() throws Exception {
        try (TestClient publisher = d.client(Hello.of("last"))) {
            assertThat(publisher.publish(Packets.retained("latest", "after the snapshot", 1)))
                    .isZero();
            NightjarCommand.run(0, directory, "backup", "running.zip", "--data-dir", "d");
        }
        assertRestoresWhole("running");
    }

    @Test
    @Order(6)
    void aNodeWithoutAQuorumIsBackedUpOnlyOnceItIsStopped() throws Exception {
        b.close();
        d.close();
        d.start(all, "--cluster-tls", "certs");
        Eventually.holds(() -> assertThat(d.readiness()).isEqualTo(503));
        assertThat(NightjarCommand.run(1, directory, "backup", "stale.zip", "--data-dir", "d"))
                .anyMatch(line -> line.contains("has not caught up"));
        d.close();
        NightjarCommand.run(0, directory, "backup", "stopped.zip", "--data-dir", "d");
        assertRestoresWhole("stopped");
    }

    private void assertRestoresWhole(String backup) throws Exception {
        NightjarCommand.run(0, directory, "restore", backup + ".zip", "--data-dir", backup);
        for (int start = 0; start < 2; start++) {
            try (Nightjar alone = singleNode(backup);
                    var reader = TestClient.connect(alone.port(), Hello.of("reader"))) {
                assertThat(reader.subscribe("latest", 0).receive().text()).isEqualTo("after the snapshot");
                assertThat(alone.admin().sessions()).map(SessionInfo::clientId).containsExactly("reader", "sleeper");
            }
        }
    }
}
