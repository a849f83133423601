package dev.nightjar.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.api.Message;
import dev.nightjar.testing.Hello;
import dev.nightjar.testing.Packets;
import dev.nightjar.testing.TestClient;
import io.netty.handler.codec.mqtt.MqttMessageType;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Work that is messages times clients, in real processes with small heaps. With {@code -Dcrowds=full} the swarms are larger
 * and the JIT is complete, so that the bystander's wait which is printed means something.
 */
@Timeout(value = 10, unit = TimeUnit.MINUTES)
class ManyClientsTest {
    private static final boolean FULL = "full".equals(System.getProperty("crowds"));

    @TempDir
    Path directory;

    private final List<NodeProcess> nodes = new ArrayList<>();

    /** Publishes something else all the while, and notes its longest wait for a PUBACK. */
    private final class Bystander implements AutoCloseable {
        private final String what;
        private final TestClient client = nodes.get(0).client(Hello.of("bystander"));
        private volatile boolean done;
        private final CompletableFuture<Long> longestNanos =
                CompletableFuture.supplyAsync(this::run, task -> new Thread(task).start());

        Bystander(String what) {
            this.what = what;
        }

        private long run() {
            long longest = 0;
            while (!done) {
                long began = System.nanoTime();
                assertThat(client.publish(Packets.retained("elsewhere", "x", 1)))
                        .isZero();
                longest = Math.max(longest, System.nanoTime() - began);
                LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(10));
            }
            return longest;
        }

        @Override
        public void close() {
            done = true;
            System.out.printf(
                    "%s, %d node(s): a bystander waited up to %d ms%n",
                    what, nodes.size(), TimeUnit.NANOSECONDS.toMillis(longestNanos.join()));
            client.disconnect();
        }
    }

    private void start(int count) throws Exception {
        while (nodes.size() < count) {
            var node = new NodeProcess(directory, "n" + nodes.size());
            node.jvmOptions.removeIf(option -> FULL);
            node.jvmOptions.add(count == 1 && FULL ? "-Xmx256m" : "-Xmx128m");
            nodes.add(node);
        }
        for (NodeProcess node : nodes) {
            node.start(count == 1 ? List.of() : nodes);
        }
        for (NodeProcess node : nodes) {
            node.awaitReady();
        }
    }

    private void killAndStart() throws Exception {
        stop();
        start(nodes.size());
    }

    @AfterEach
    void stop() throws IOException {
        nodes.forEach(NodeProcess::close);
        for (NodeProcess node : nodes) {
            assertThat(node.child.errors())
                    .noneMatch(line -> line.contains("OutOfMemoryError") || line.contains("Disconnected client"));
        }
    }

    private List<Integer> ports() {
        return nodes.stream().map(node -> node.port).toList();
    }

    private static Hello member(int number) {
        return Hello.durable("c" + number);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 3})
    void manyRetainedMessagesReachManyOfflineSessions(int nodeCount) throws Exception {
        start(nodeCount);
        try (var swarm = new ClientSwarm(FULL ? 5000 : 2500)) {
            swarm.connect(ports(), ManyClientsTest::member, "state/#");
            swarm.drop();
            try (var bystander = new Bystander("Retained messages for offline sessions");
                    TestClient publisher = nodes.get(0).client(Hello.of("publisher"))) {

                publisher.pipeline(
                        1000,
                        i -> Message.to("state/" + i)
                                .payload(new byte[50])
                                .retain(true)
                                .build());
                for (int packetId = 1; packetId <= 1000; packetId++) {
                    assertThat(publisher.expectAck(MqttMessageType.PUBACK, packetId))
                            .isZero();
                }
            }
            killAndStart();
            try (var bystander = new Bystander("Their return")) {
                swarm.connect(ports(), ManyClientsTest::member, null);
                swarm.awaitNumbers(1000);
            }
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 3})
    void oneLargeRetainedMessageReachesManySubscribers(int nodeCount) throws Exception {
        start(nodeCount);
        byte[] payload = new byte[4 << 20];
        new Random(1).nextBytes(payload);
        try (var swarm = new ClientSwarm(100);
                TestClient publisher = nodes.get(0).client(Hello.of("publisher"))) {
            publisher.publish(
                    Message.to("large/0").payload(payload).retain(true).build());
            try (var bystander = new Bystander("One large retained message")) {
                swarm.connect(ports(), ManyClientsTest::member, "large/#");
                swarm.awaitNumbers(1);
            }
        }
        killAndStart();
    }

    @ParameterizedTest
    @ValueSource(strings = {"drop", "SIGTERM", "SIGKILL"})
    void manyClientsThatWatchEachOthersWillsGetThemAll(String ending) throws Exception {
        start(1);
        int size = FULL ? 3000 : 1200;
        try (var swarm = new ClientSwarm(size)) {
            swarm.connect(ports(), i -> member(i).will(Packets.message("status/" + i, "offline", 1), 0), "status/#");
            if (ending.equals("SIGTERM")) {
                nodes.get(0).child.process.destroy();
                nodes.get(0).child.status();
            }
            if (!ending.equals("drop")) {
                killAndStart();
            }
            try (var bystander = new Bystander("Wills after " + ending)) {
                swarm.drop();
                swarm.connect(ports(), ManyClientsTest::member, null);
                swarm.awaitNumbers(size);
            }
        }
    }
}
