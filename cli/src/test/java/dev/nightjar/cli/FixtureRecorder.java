package dev.nightjar.cli;

import static java.util.stream.Collectors.toCollection;
import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.server.testing.ChildProcess;
import dev.nightjar.testing.Device;
import dev.nightjar.testing.Hello;
import dev.nightjar.testing.Packets;
import dev.nightjar.testing.SocketPipe;
import dev.nightjar.testing.TestClient;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;

/**
 * Records the data that {@link UpgradeTest} opens, in the present format. Run it with {@code -Dfixtures=DIRECTORY} before
 * the format changes. Each recording has a file {@code owed.txt}: what was acknowledged and not yet received.
 */
@EnabledIfSystemProperty(named = "fixtures", matches = ".+")
class FixtureRecorder {
    static final int SETTINGS = 3000;

    /** The nodes' addresses are part of their logs. */
    static final int PEER_PORT = 22_701;

    static final List<String> NODES = List.of("a", "b", "c");

    @TempDir
    Path directory;

    private final Path target = Path.of(System.getProperty("fixtures"));
    private final Random random = new Random(1);
    private final List<Device> publishers = List.of(device("p5", 5, null), device("p4", 4, null));
    private final List<Device> subscribers = subscribers();
    private final List<Device> members = members();
    private final Set<String> unsentSettings =
            IntStream.range(0, SETTINGS).mapToObj(i -> "setting " + i).collect(toCollection(TreeSet::new));

    static List<Device> subscribers() {
        return List.of(device("quick", 4, "queued/#"), device("slow", 5, "queued/#"), device("away", 4, "queued/#"));
    }

    static List<Device> members() {
        return List.of(device("m1", 5, "$share/g/shared/#"), device("m2", 5, "$share/g/shared/#"));
    }

    /** The sessions never expire, since the recording is opened years later. */
    private static Device device(String id, int level, String filter) {
        return new Device(id, level, true, 20, filter);
    }

    static Hello replaying() {
        return Hello.of("replaying").resume().expiry(-1).receiveMaximum(10);
    }

    @Test
    void singleNode() throws Exception {
        try (ChildProcess broker =
                NightjarCommand.start(directory, "serve", "--port", "0", "--store-bytes", "40000000")) {
            int port = broker.port();
            killUnderTraffic(List.of(port), List.of(broker));
        }
        Zips.pack(directory, List.of("nightjar-data", "owed.txt"), target.resolve("single.zip"));
        run("backup", "backup.zip");
        Zips.pack(directory, List.of("backup.zip", "owed.txt"), target.resolve("backup.zip"));
    }

    @Test
    void cluster() throws Exception {
        var nodes = new ArrayList<NodeProcess>();
        for (String name : NODES) {
            nodes.add(new NodeProcess(directory, name, PEER_PORT + nodes.size()));
        }
        try {
            for (NodeProcess node : nodes) {
                node.start(nodes, "--snapshot-bytes", "3MB");
            }
            for (NodeProcess node : nodes) {
                node.awaitReady();
            }
            assertThat(nodes.getFirst()
                            .http
                            .post("banned", "{'as':'clientid','who':'banned'}")
                            .status())
                    .isEqualTo(200);
            killUnderTraffic(
                    nodes.stream().map(node -> node.port).toList(),
                    nodes.stream().map(node -> node.child).toList());
        } finally {
            nodes.forEach(NodeProcess::close);
        }
        Zips.pack(directory, List.of("a", "b", "c", "owed.txt"), target.resolve("cluster.zip"));
        run("backup", target.resolve("cluster-a-replayed.zip").toString(), "--data-dir", "a");
    }

    private void run(String... arguments) throws Exception {
        try (ChildProcess command = NightjarCommand.start(directory, arguments)) {
            assertThat(command.status()).as("%s", command.errors()).isZero();
        }
    }

    private void killUnderTraffic(List<Integer> ports, List<ChildProcess> brokers) throws Exception {
        var present = new ArrayList<>(publishers);
        present.addAll(subscribers);
        present.addAll(members);
        for (int i = 0; i < present.size(); i++) {
            present.get(i).connect(new SocketPipe(ports.get(i % ports.size())));
        }
        while (!present.stream().allMatch(Device::isReady)) {
            present.forEach(AuditedClients::exchange);
        }
        present.remove(subscribers.get(2));
        subscribers.get(2).client().close();
        TestClient mortal =
                TestClient.connect(ports.get(0), Hello.of("mortal").will(Packets.retained("will", "gone", 1), 0));
        for (int i = 0; i < SETTINGS; i++) {
            assertThat(mortal.publish(Packets.retained("settings/" + i, "setting " + i, 1)))
                    .isLessThan(0x80);
        }
        TestClient replaying = TestClient.connect(ports.get(0), replaying()).subscribe("settings/#", 1);
        try {
            for (int round = 0; brokers.stream().allMatch(broker -> broker.process.isAlive()); round++) {
                if (round == 400) {
                    CompletableFuture.delayedExecutor(30, TimeUnit.MILLISECONDS)
                            .execute(() -> brokers.forEach(broker -> broker.process.destroyForcibly()));
                }
                publish();
                for (Device device : present) {
                    if (round % 5 == 0 || !(device.id.equals("slow") || members.contains(device))) {
                        AuditedClients.exchange(device);
                    }
                }
                if (round <= 400) {
                    unsentSettings.remove(replaying.receive().text());
                }
                Thread.sleep(3);
            }
        } catch (UncheckedIOException killed) {
            brokers.forEach(broker -> broker.process.onExit().join());
        }
        writeWhatIsOwed();
    }

    private void publish() {
        for (Device publisher : publishers) {
            String topic = random.nextBoolean() ? "queued/" + random.nextInt(3) : "shared/job";
            int qos = 1 + random.nextInt(2);
            for (int count = random.nextInt(6); count > 0; count--) {
                publisher.publish(topic, qos, false, random.nextInt(10) == 0 ? 6000 : random.nextInt(100));
            }
        }
    }

    private void writeWhatIsOwed() throws IOException {
        var lines = new ArrayList<String>();
        for (Device publisher : publishers) {
            for (Device subscriber : subscribers) {
                Device.missing(publisher, "queued/", 0, subscriber)
                        .forEach(stamp -> lines.add(line(subscriber.id, stamp)));
            }
            Device.missing(publisher, "shared/", 0, members.toArray(Device[]::new))
                    .forEach(stamp -> lines.add(line("group", stamp)));
        }
        lines.addAll(unsentSettings);
        Files.write(directory.resolve("owed.txt"), lines);
    }

    static String line(String receiver, Device.Stamp stamp) {
        return receiver + " " + stamp.publisher() + " " + stamp.qos() + " " + stamp.number();
    }
}
