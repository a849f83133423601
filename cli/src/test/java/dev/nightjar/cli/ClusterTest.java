package dev.nightjar.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.Nightjar;
import dev.nightjar.admin.SessionInfo;
import dev.nightjar.api.Message;
import dev.nightjar.server.testing.ChildProcess;
import dev.nightjar.server.testing.MockWebhook;
import dev.nightjar.testing.Eventually;
import dev.nightjar.testing.Hello;
import dev.nightjar.testing.Packets;
import dev.nightjar.testing.TestClient;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** One cluster's life, on real processes: from a single node's data, under mutual TLS, through a change of its members. */
class ClusterTest {
    /** Long enough to be stored compressed, and varied enough to be so long still. */
    private static final String FROM_BEFORE =
            IntStream.range(0, 3000).mapToObj(i -> "from before " + i).collect(Collectors.joining());

    @TempDir
    Path directory;

    private final List<NodeProcess> nodes = new ArrayList<>();

    @AfterEach
    void stop() {
        nodes.forEach(NodeProcess::close);
    }

    private List<String> run(int status, String... arguments) throws Exception {
        try (ChildProcess command = NightjarCommand.start(
                directory,
                Stream.concat(Stream.of("-XX:TieredStopAtLevel=1"), Stream.of(arguments))
                        .toArray(String[]::new))) {
            var lines = new ArrayList<>(command.output());
            assertThat(command.status()).as("%s", command.errors()).isEqualTo(status);
            lines.addAll(command.errors());
            return lines;
        }
    }

    @Test
    void peersOffLoopbackNeedCertificates() throws Exception {
        Files.writeString(
                directory.resolve("n.toml"), "node = \"a\"\npeers = [\"a=127.0.0.1:7001\", \"b=192.0.2.1:7001\"]\n");
        assertThat(run(2, "check", "n.toml").get(0)).contains("n.toml:2", "cluster_tls");
    }

    @Test
    @Timeout(300)
    void aSeededClusterServesAcrossNodesAndChangesItsMembers() throws Exception {
        for (String name : List.of("a", "b", "c", "d")) {
            nodes.add(new NodeProcess(directory, name));
        }
        NodeProcess a = nodes.get(0);
        NodeProcess b = nodes.get(1);
        NodeProcess c = nodes.get(2);
        NodeProcess d = nodes.get(3);
        List<NodeProcess> founders = List.of(a, b, c);
        fillSingleNode();
        try (var webhook = new MockWebhook();
                Nightjar cloud = Nightjar.builder().port(0).inMemory().start()) {
            Files.writeString(
                    directory.resolve("n.toml"),
                    """
                    cluster_tls = "certs"
                    snapshot_bytes = "1MB"
                    [[bridge]]
                    name = "up"
                    address = "mqtt://127.0.0.1:%d"
                    [[bridge.topic]]
                    pattern = "out/#"
                    """.formatted(cloud.port()) + webhook.route("filter = \"out/#\"\nmode = \"batch\""));
            run(0, "cluster", "certificates", "certs", "--peers", NodeProcess.peers(nodes));
            TestClient above =
                    TestClient.connect(cloud.port(), Hello.of("above")).subscribe("out/#", 2);
            for (NodeProcess node : founders) {
                node.start(founders, "-c", "n.toml");
            }
            for (NodeProcess node : founders) {
                node.awaitReady();
            }
            // The longest-serving node runs the bridge and the route, and that must be one that is removed later.
            b.signal("TERM");
            assertThat(b.child.status()).isZero();
            b.start(founders, "-c", "n.toml");
            b.awaitReady();

            TestClient sleeper = b.client(Hello.durable("sleeper"));
            assertThat(sleeper.receive().text()).isEqualTo(FROM_BEFORE);
            TestClient reader = c.client(Hello.of("reader"));
            assertThat(reader.subscribe("large", 0).receive().message().payload())
                    .hasSize(5 << 20);
            asksAcrossNodes(a, sleeper);
            assertThat(c.http.get("clients").column("node")).containsExactly("c", "b");
            reader.disconnect();
            Eventually.holds(
                    () -> assertThat(a.http.get("/metrics").text()).contains("nightjar_node_clients{node=\"b\"} 1.0"));

            sleeper.publish("out/1", "", 2);
            assertThat(above.receive().message().topic()).isEqualTo("out/1");
            assertThat(webhook.taken(1))
                    .map(event -> event.get("subject").asText())
                    .containsExactly("out/1");
            IntStream.range(0, 20).forEach(i -> sleeper.publish("bulk", "x".repeat(1 << 20), 1));
            IntStream.range(0, 300).forEach(i -> sleeper.publish("bulk", "x".repeat(30_000), 1));
            Eventually.holds(() -> assertThat(a.segments().get(0).getFileName().toString())
                    .as("the oldest segment")
                    .doesNotStartWith("log_0-"));

            String[] cluster = {"--peers", NodeProcess.peers(List.of(b)), "-c", "n.toml"};
            d.start(nodes, "-c", "n.toml");
            Eventually.holds(() -> assertThat(d.child.errors()).anyMatch(line -> line.contains("cluster add d=")));
            run(0, with(cluster, "add", NodeProcess.peers(List.of(d))));
            d.awaitReady();
            Eventually.holds(() -> assertThat(d.child.errors()).anyMatch(line -> line.contains("from the snapshot")));

            assertThat(b.http.get("/metrics").text()).contains("nightjar_node_leader{node=\"a\"}");
            a.close();
            run(0, with(cluster, "remove", "a"));
            run(0, with(cluster, "remove", "c"));
            assertThat(c.child.status()).isOne();
            Eventually.holds(() -> assertThat(run(0, with(cluster, "status")))
                    .map(line -> line.substring(0, 1))
                    .containsExactly("N", "b", "d"));
            Eventually.holds(() -> assertThat(b.http.get("/metrics").text().lines())
                    .as("the series of the nodes, without those that were removed")
                    .filteredOn(line -> line.startsWith("nightjar_node_"))
                    .hasSize(6)
                    .allMatch(line -> line.matches(".*node=\"[bd]\".*"))
                    .filteredOn(line -> line.matches("nightjar_node_leader.* 1.0"))
                    .hasSize(1));
            d.client(Hello.of("late")).publish("out/2", "", 2);
            assertThat(above.receive().message().topic()).isEqualTo("out/2");
            assertThat(webhook.taken(1))
                    .map(event -> event.get("subject").asText())
                    .containsExactly("out/2");
            assertThat(d.client(Hello.of("last")).publish(Packets.retained("latest", "after the snapshot", 1)))
                    .isZero();
            assertThat(run(1, "cluster", "status", "--peers", NodeProcess.peers(List.of(b))))
                    .anyMatch(line -> line.contains("unreachable"));
        }
        run(0, "backup", "running.zip", "--data-dir", "d");
        restoresWhole("running");

        b.close();
        d.close();
        d.start(nodes, "--cluster-tls", "certs");
        Eventually.holds(() -> assertThat(d.readiness()).isEqualTo(503));
        assertThat(run(1, "backup", "stale.zip", "--data-dir", "d"))
                .anyMatch(line -> line.contains("has not caught up"));
        d.close();
        run(0, "backup", "stopped.zip", "--data-dir", "d");
        restoresWhole("stopped");
    }

    private void restoresWhole(String backup) throws Exception {
        run(0, "restore", backup + ".zip", "--data-dir", backup);
        for (int start = 0; start < 2; start++) {
            try (Nightjar alone = Nightjar.builder()
                            .port(0)
                            .dataDirectory(directory.resolve(backup))
                            .start();
                    var reader = TestClient.connect(alone.port(), Hello.of("reader"))) {
                assertThat(reader.subscribe("latest", 0).receive().text()).isEqualTo("after the snapshot");
                assertThat(alone.admin().sessions()).map(SessionInfo::clientId).containsExactly("reader", "sleeper");
            }
        }
    }

    @Test
    void historiesAreNeverMixedAndARefusedSeedKeepsItsData() throws Exception {
        for (String name : List.of("a", "b", "c")) {
            nodes.add(new NodeProcess(directory, name));
        }
        NodeProcess a = nodes.get(0);
        NodeProcess b = nodes.get(1);
        NodeProcess c = nodes.get(2);
        b.start(nodes);
        c.start(nodes);
        Eventually.holds(() -> assertThat(run(1, "cluster", "status", "--peers", NodeProcess.peers(nodes)))
                .filteredOn(line -> line.contains("waiting"))
                .hasSize(2));
        Eventually.holds(
                () -> assertThat(b.child.errors()).anyMatch(line -> line.contains("waits for all of its peers")));
        a.start(nodes);
        a.awaitReady();
        b.awaitReady();
        c.awaitReady();
        b.client(Hello.durable("resident")).disconnect();
        assertThat(b.http.post("clients/kickout/bulk", "['" + "x".repeat(70_000) + "']")
                        .status())
                .isEqualTo(204);

        a.close();
        run(0, "cluster", "remove", "a", "--peers", NodeProcess.peers(List.of(b)));
        a.wipe();
        a.start(List.of(a));
        a.awaitReady();
        run(1, "cluster", "add", NodeProcess.peers(List.of(a)), "--peers", NodeProcess.peers(List.of(b)));

        a.close();
        a.wipe();
        fillSingleNode();
        a.start(nodes);
        Eventually.holds(() -> assertThat(a.child.errors()).anyMatch(line -> line.contains("cluster add a=")));
        try (var add = NightjarCommand.start(
                directory, "cluster", "add", NodeProcess.peers(List.of(a)), "--peers", NodeProcess.peers(List.of(b)))) {
            assertThat(a.child.status()).as("%s", add.errors()).isOne();
        }
        try (Nightjar alone =
                Nightjar.builder().port(0).dataDirectory(directory.resolve("a")).start()) {
            assertThat(alone.admin().sessions()).map(SessionInfo::clientId).containsExactly("sleeper");
        }
    }

    private static String[] with(String[] flags, String... words) {
        return Stream.of(new String[] {"cluster"}, words, flags)
                .flatMap(Stream::of)
                .toArray(String[]::new);
    }

    private void fillSingleNode() {
        try (Nightjar single =
                Nightjar.builder().port(0).dataDirectory(directory.resolve("a")).start()) {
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
    }

    private static void asksAcrossNodes(NodeProcess asking, TestClient responder) {
        assertThat(asking.http
                        .post("request", "{'topic':'nobody','payload':''}")
                        .status())
                .isEqualTo(503);
        var call = asking.http.postLater("request", "{'topic':'in/ask','payload':''}");
        responder.publish(responder.receive().message().responseTopic().orElseThrow(), "here", 0);
        assertThat(call.join().json().get("payload").asText()).isEqualTo("here");
    }
}
