package dev.nightjar.server;

import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.testing.Device;
import dev.nightjar.testing.Hello;
import dev.nightjar.testing.Packets;
import dev.nightjar.testing.SocketPipe;
import dev.nightjar.testing.TestClient;
import io.netty.handler.codec.mqtt.MqttMessage;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Kills the real process under mixed load, and during recovery, and then audits every acknowledged message. */
class KillTest {
    /** Run more with -Dkills=N, or others with -Dseed=N. */
    private static final int KILLS = Integer.getInteger("kills", 4);

    private static final long SEED = Long.getLong("seed", 1);
    private static final List<String> TOPICS = List.of("queued/a", "queued/b", "shared/job", "state/");

    @TempDir
    Path folder;

    private final Random random = new Random(SEED);
    private final List<Device> publishers = List.of(
            new Device("p5", 5, true, 100, null),
            new Device("p4", 4, true, 100, null),
            new Device("transient", 5, false, 100, null));
    private final List<Device> subscribers =
            List.of(new Device("s5", 5, true, 50, "queued/#"), new Device("s4", 4, true, 0, "queued/#"));
    private final List<Device> members = List.of(
            new Device("m1", 5, true, 20, "$share/g/shared/#"), new Device("m2", 4, true, 0, "$share/g/shared/#"));
    private final List<Device> all =
            Stream.of(publishers, subscribers, members).flatMap(List::stream).toList();

    @Test
    @Timeout(value = 1, unit = TimeUnit.HOURS)
    void nothingAcknowledgedIsLostDoubledOrReordered() throws Exception {
        try (Program broker = start()) {
            finishExchanges(broker);
        }
        for (int round = 0; round < KILLS; round++) {
            if (random.nextInt(4) == 0) {
                try (Program recovering = start()) {
                    recovering.process.waitFor(random.nextInt(900), TimeUnit.MILLISECONDS);
                }
            }
            try (Program broker = start()) {
                runUntilKilled(broker, round);
            }
        }
        try (Program broker = start()) {
            finishExchanges(broker);
            audit(broker.port());
        }
        try (Stream<Path> copies = Files.list(folder.resolve("tmp"))) {
            assertThat(copies.filter(copy -> copy.toString().contains("rocksdb")))
                    .isEmpty();
        }
    }

    /** The limit makes RocksDB's buffer small, so that kills also meet flushes and reused logs. */
    private Program start() throws IOException {
        return Program.nightjar(
                folder,
                "-Djava.io.tmpdir=" + Files.createDirectories(folder.resolve("tmp")),
                "-XX:TieredStopAtLevel=1",
                "serve",
                "--port",
                "0",
                "--threads",
                "2",
                "--store-bytes",
                "40000000");
    }

    private void runUntilKilled(Program broker, int round) throws IOException {
        int port = broker.port();
        TestClient mortal =
                TestClient.connect(port, Hello.of("mortal").will(Packets.retained("will", "round " + round, 1), 0));
        List<Device> present = all.stream()
                .filter(device -> device != subscribers.get(1) || round % 3 == 0)
                .toList();
        present.forEach(device -> device.connect(new SocketPipe(port)));
        CompletableFuture.delayedExecutor(100 + random.nextInt(900), TimeUnit.MILLISECONDS)
                .execute(broker.process::destroyForcibly);
        try (mortal) {
            while (broker.process.isAlive()) {
                publishers.forEach(this::publish);
                exchange(present);
            }
        } catch (UncheckedIOException e) {
            broker.process.onExit().join();
        }
        present.forEach(device -> device.client().close());
        assertThat(broker.errors()).noneMatch(line -> line.contains("ERROR") || line.contains("Disconnected"));
    }

    private void publish(Device publisher) {
        String topic = TOPICS.get(random.nextInt(TOPICS.size()));
        boolean retain = topic.equals("state/");
        int qos = retain ? 2 : 1 + random.nextInt(2);
        for (int count = random.nextInt(4); count > 0; count--) {
            publisher.publish(retain ? topic + publisher.id : topic, qos, retain, random.nextInt(10) == 0 ? 3000 : 20);
        }
    }

    private static boolean exchange(List<Device> devices) {
        boolean busy = false;
        for (Device device : devices) {
            List<MqttMessage> packets = device.client().poll();
            packets.forEach(device::handle);
            busy |= device.flush() || !packets.isEmpty();
        }
        return busy;
    }

    private void finishExchanges(Program broker) throws Exception {
        int port = broker.port();
        all.forEach(device -> device.connect(new SocketPipe(port)));
        long deadline = System.nanoTime() + TimeUnit.MINUTES.toNanos(1L + KILLS / 20);
        while (!all.stream().allMatch(device -> device.isReady() && device.isIdle())
                || !missing().isEmpty()) {
            assertThat(System.nanoTime() - deadline)
                    .as(() -> "time left with seed " + SEED + "; missing "
                            + missing().stream().limit(5).toList())
                    .isNegative();
            do {
                Thread.sleep(2);
            } while (exchange(all));
        }
    }

    private List<Device.Stamp> missing() {
        var missing = new ArrayList<Device.Stamp>();
        for (Device publisher : publishers) {
            subscribers.forEach(subscriber -> missing.addAll(Device.missing(publisher, "queued/", 0, subscriber)));
            missing.addAll(Device.missing(publisher, "shared/", 0, members.toArray(Device[]::new)));
        }
        return missing;
    }

    private void audit(int port) {
        subscribers.forEach(Device::checkOrderAndRepeats);
        List<Device.Stamp> shared = members.stream()
                .flatMap(member -> member.received.stream())
                .filter(stamp -> stamp.qos() == 2)
                .toList();
        assertThat(Set.copyOf(shared).size())
                .as("distinct QoS 2 messages for the group")
                .isEqualTo(shared.size());
        try (TestClient reader = TestClient.connect(port, Hello.of("reader"))) {
            assertThat(reader.subscribe("will", 0).receive().text()).isEqualTo("round " + (KILLS - 1));
            for (Device publisher : publishers) {
                int newest = publisher.acknowledged.entrySet().stream()
                        .filter(entry -> entry.getValue().startsWith("state/"))
                        .mapToInt(entry -> entry.getKey().number())
                        .max()
                        .orElseThrow();
                assertThat(Device.Stamp.of(reader.subscribe("state/" + publisher.id, 0)
                                        .receive()
                                        .text())
                                .number())
                        .isGreaterThanOrEqualTo(newest);
            }
        }
        System.out.printf(
                "%d kills: %,d acknowledged messages audited%n",
                KILLS,
                publishers.stream()
                        .mapToInt(publisher -> publisher.acknowledged.size())
                        .sum());
    }
}
