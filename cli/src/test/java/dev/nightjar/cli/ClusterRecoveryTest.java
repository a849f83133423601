package dev.nightjar.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.Nightjar;
import dev.nightjar.api.Message;
import dev.nightjar.cluster.internal.raft.Network;
import dev.nightjar.storage.Backups;
import dev.nightjar.testing.Hello;
import dev.nightjar.testing.Packets;
import dev.nightjar.testing.TestClient;
import io.netty.handler.codec.mqtt.MqttMessageType;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.ratis.client.RaftClient;
import org.apache.ratis.conf.RaftProperties;
import org.apache.ratis.protocol.RaftGroup;
import org.apache.ratis.protocol.RaftPeer;
import org.apache.ratis.retry.RetryPolicies;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** Nodes that lack disk or heap, or cannot apply their log. They are real processes. */
@EnabledOnOs(OS.LINUX)
class ClusterRecoveryTest extends WithNodes {
    private static final int BATCH = 100;

    /** Publishes random payloads, and returns the reason codes that came. */
    private static Set<Integer> publish(NodeProcess node, String topic, int mebibytes) {
        var random = new Random(1);
        var codes = new HashSet<Integer>();
        try (TestClient publisher = node.client(Hello.of("publisher"))) {
            for (int sent = 0; sent < mebibytes; sent++) {
                publisher.pipeline(BATCH, _ -> {
                    byte[] payload = new byte[(1 << 20) / BATCH];
                    random.nextBytes(payload);
                    return Message.to(topic).qos(1).payload(payload).build();
                });
                IntStream.range(0, BATCH)
                        .forEach(_ -> codes.add(Packets.reasonCode(publisher.expect(MqttMessageType.PUBACK))));
            }
        }
        return codes;
    }

    @Test
    @Timeout(240)
    void smallDisksTakeMoreThanTheirSizeAndRefuseOnlyWhatMustBeQueued() throws Exception {
        List<NodeProcess> all = nodes.named("a", "b", "c");
        for (NodeProcess node : all) {
            node.useSmallDisk(64);
        }
        Nodes.start(all);
        NodeProcess a = all.getFirst();
        assertThat(publish(a, "nobody", 80)).containsOnly(0x10);

        a.client(Hello.durable("away")).subscribe("queued", 1).disconnect();
        assertThat(publish(a, "queued", 30)).containsOnly(0, 0x97);
        List<Path> log = a.segments();
        assertThat(publish(a, "queued", 10)).contains(0x97);
        assertThat(a.segments())
                .as("the log, after refusals")
                .hasSizeLessThan(log.size() + 3)
                .contains(log.getLast());
        a.awaitLog("is nearly full, so all nodes may refuse messages");
        for (NodeProcess node : all) {
            assertThat(node.child.errors()).noneMatch(line -> line.contains("steps out"));
        }

        int queued = a.http.get("clients/away").json().get("mqueue_len").asInt();
        all.forEach(NodeProcess::close);
        Nodes.start(all);
        TestClient away = a.client(Hello.durable("away"));
        assertThat(Stream.generate(away::receive).limit(queued)).hasSizeGreaterThan(1000);
    }

    @Test
    void aNodeThatIsShortOfDiskStepsOutAndReturns() throws Exception {
        List<NodeProcess> all = nodes.named("a", "b", "c");
        NodeProcess a = all.getFirst();
        NodeProcess small = all.getLast();
        small.useSmallDisk(256);
        Nodes.start(all, "--snapshot-bytes", "32MB");
        small.disk.fillLeaving(20 << 20);
        a.client(Hello.durable("away")).subscribe("queued", 1).disconnect();

        assertThat(publish(a, "queued", 20)).containsOnly(0);
        small.awaitLog("This node steps out of the cluster, because it is short of disk space");
        assertThat(small.readiness()).isEqualTo(503);
        a.awaitLog("The node c has stepped out, because it is short of disk space");

        small.disk.free();
        small.awaitReady();
        assertThat(small.http.get("clients/away").json().get("mqueue_len").asInt())
                .isEqualTo(20 * BATCH);
    }

    @Test
    void aNodeThatIsShortOfHeapStepsOutAndSaysSo() throws Exception {
        List<NodeProcess> all = nodes.named("a", "b", "c");
        NodeProcess a = all.getFirst();
        NodeProcess small = all.getLast();
        small.jvmOptions.addAll(List.of("-Xmx64m", "-XX:+ExitOnOutOfMemoryError"));
        Nodes.start(all);
        for (int client = 0; client < 200; client++) {
            String prefix = "device/" + client + "/";
            String[] filters =
                    IntStream.range(0, 1000).mapToObj(i -> prefix + i).toArray(String[]::new);
            try (TestClient subscriber = a.client(Hello.durable("c" + client))) {
                assertThat(subscriber.trySubscribe(1, 0, filters)).containsOnly(1);
            }
        }
        a.awaitLog("The node c has stepped out, because it is short of heap");
        assertThat(small.readiness()).isEqualTo(503);
        assertThat(a.client(Hello.of("publisher")).publish("device/1/1", "", 1)).isZero();
    }

    @Test
    void whatPrecedesAnEntryThatNoNodeCanApplyIsBackedUp() throws Exception {
        List<NodeProcess> all = nodes.named("a");
        NodeProcess a = all.getFirst();
        Nodes.start(all);
        assertThat(a.client(Hello.of("publisher")).publish(Packets.retained("kept", "acknowledged", 1)))
                .isZero();
        RaftPeer peer = Network.peer(NodeProcess.peers(all));
        try (RaftClient client = RaftClient.newBuilder()
                .setProperties(new RaftProperties())
                .setRaftGroup(RaftGroup.valueOf(Network.GROUP, peer))
                .setRetryPolicy(RetryPolicies.noRetry())
                .build()) {
            // The node may exit before it answers.
            var _ = client.async().send(org.apache.ratis.protocol.Message.valueOf("\5?"));
            assertThat(a.child.status()).isOne();
        }
        String index = a.child.errors().getLast().replaceFirst(".*'nightjar backup --before-entry (\\d+)'.*", "$1");

        assertThat(NightjarCommand.run(1, directory, "backup", "all.zip", "--data-dir", "a"))
                .anyMatch(line -> line.contains("--before-entry " + index));
        NightjarCommand.run(0, directory, "backup", "rest.zip", "--data-dir", "a", "--before-entry", index);
        Backups.restore(directory.resolve("rest.zip"), directory.resolve("restored"));
        try (Nightjar alone = Nightjar.builder()
                        .port(0)
                        .dataDirectory(directory.resolve("restored"))
                        .start();
                var reader = TestClient.connect(alone.port(), Hello.of("reader"))) {
            assertThat(reader.subscribe("kept", 0).receive().text()).isEqualTo("acknowledged");
        }
    }
}
