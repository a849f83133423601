package dev.nightjar.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.internal.queue.MessageRange;
import dev.nightjar.internal.queue.Queue;
import dev.nightjar.internal.queue.QueueStore;
import dev.nightjar.internal.store.CommitBudget;
import dev.nightjar.internal.store.Store;
import dev.nightjar.internal.store.Transaction;
import dev.nightjar.server.testing.ChildProcess;
import dev.nightjar.storage.Backups;
import dev.nightjar.storage.internal.RocksStores;
import dev.nightjar.testing.Device;
import dev.nightjar.testing.Hello;
import dev.nightjar.testing.SocketPipe;
import dev.nightjar.testing.TestClient;
import dev.nightjar.util.Disk;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Opens what earlier releases left when they were killed under traffic, as {@link FixtureRecorder} recorded it. */
class UpgradeTest {
    @TempDir
    Path directory;

    private final List<NodeProcess> nodes = new ArrayList<>();

    static Stream<Path> formats() throws IOException {
        return Disk.list(Path.of("src/test/data").toAbsolutePath()).stream().sorted();
    }

    @AfterEach
    void stop() {
        nodes.forEach(NodeProcess::close);
    }

    @ParameterizedTest
    @MethodSource("formats")
    void aSingleNode(Path format) throws Exception {
        Zips.unpack(format.resolve("single.zip"), directory);
        serveAndAudit(List.of("nightjar-data"), 2);
    }

    @ParameterizedTest
    @MethodSource("formats")
    void aBackup(Path format) throws Exception {
        Zips.unpack(format.resolve("backup.zip"), directory);
        Backups.restore(directory.resolve("backup.zip"), directory.resolve("restored"));
        serveAndAudit(List.of("restored"), 1);
    }

    @ParameterizedTest
    @MethodSource("formats")
    void aCluster(Path format) throws Exception {
        Zips.unpack(format.resolve("cluster.zip"), directory);
        serveAndAudit(FixtureRecorder.NODES, format.endsWith("format-1") ? 2 : 1);
    }

    /** The log acknowledges messages by their places, so a replay from its start must fill the queues as its own release did. */
    @ParameterizedTest
    @MethodSource("formats")
    void aClustersLogLeadsToTheSameQueues(Path format) throws Exception {
        Zips.unpack(format.resolve("cluster.zip"), directory);
        try (Stream<Path> files = Files.walk(directory.resolve("a"))) {
            for (Path snapshot :
                    files.filter(path -> path.getParent().endsWith("sm")).toList()) {
                Disk.deleteTree(snapshot);
            }
        }
        try (ChildProcess backup = NightjarCommand.start(directory, "backup", "replayed.zip", "--data-dir", "a")) {
            assertThat(backup.status()).as("%s", backup.errors()).isZero();
        }
        Map<Long, String> expected = placesIn(format.resolve("cluster-a-replayed.zip"));
        assertThat(expected).hasSizeGreaterThan(4);
        assertThat(placesIn(directory.resolve("replayed.zip")).values())
                .containsExactlyInAnyOrderElementsOf(expected.values());
    }

    /** Describes each queue by its ends and by the number and checksum of each message that is not settled. */
    private Map<Long, String> placesIn(Path backup) throws IOException {
        Path restored = Files.createTempDirectory(directory, "restored");
        Backups.restore(backup, restored);
        var places = new TreeMap<Long, String>();
        try (Store store = new RocksStores().open(restored, 0, Executors.defaultThreadFactory())) {
            for (Queue queue : new QueueStore(new Transaction(store, new CommitBudget())).all()) {
                var text = new StringBuilder(queue.progress().head() + " to " + queue.tail());
                for (MessageRange range :
                        queue.peek(queue.progress().head(), Integer.MAX_VALUE).ranges()) {
                    LongStream.range(range.first(), range.end())
                            .mapToObj(number -> range.slice(number, number + 1))
                            .filter(one -> queue.progress().acknowledged().firstAbsent(one.first()) == one.first())
                            .forEach(one -> text.append(' ')
                                    .append(one.first())
                                    .append(':')
                                    .append(ByteBuffer.wrap(one.data(), one.from(), one.size())
                                            .hashCode()));
                }
                places.put(queue.id(), text.toString());
            }
        }
        return places;
    }

    /** A second start meets what the first has upgraded, after a kill. */
    private void serveAndAudit(List<String> names, int starts) throws Exception {
        for (String name : names) {
            nodes.add(new NodeProcess(directory, name, FixtureRecorder.PEER_PORT + nodes.size()));
        }
        for (int start = 0; start < starts; start++) {
            stop();
            for (NodeProcess node : nodes) {
                node.start(nodes.size() > 1 ? nodes : List.of());
            }
            for (NodeProcess node : nodes) {
                node.awaitReady();
            }
        }
        var owed = new HashSet<>(Files.readAllLines(directory.resolve("owed.txt")));
        assertThat(owed).hasSizeGreaterThan(1000);
        List<Device> members = FixtureRecorder.members();
        List<Device> devices = Stream.concat(FixtureRecorder.subscribers().stream(), members.stream())
                .toList();
        int port = nodes.get(nodes.size() - 1).port;
        devices.forEach(device -> device.connect(new SocketPipe(port)));
        try (TestClient replaying = TestClient.connect(port, FixtureRecorder.replaying())) {
            while (owed.stream().anyMatch(line -> line.startsWith("setting "))) {
                owed.remove(replaying.receive().text());
            }
        }
        try (TestClient reader = TestClient.connect(port, Hello.of("reader"))) {
            assertThat(reader.subscribe("will", 0).receive().text()).isEqualTo("gone");
        }
        long deadline = System.nanoTime() + TimeUnit.MINUTES.toNanos(1);
        while (!owed.isEmpty() && System.nanoTime() - deadline < 0) {
            for (Device device : devices) {
                int known = device.received.size();
                AuditedClients.exchange(device);
                device.received.stream()
                        .skip(known)
                        .forEach(stamp -> owed.remove(
                                FixtureRecorder.line(members.contains(device) ? "group" : device.id, stamp)));
            }
        }
        assertThat(owed).isEmpty();
        devices.forEach(device -> device.client().close());
    }
}
