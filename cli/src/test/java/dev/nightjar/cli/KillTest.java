package dev.nightjar.cli;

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
import java.util.List;
import java.util.Random;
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

    @TempDir
    Path directory;

    private final Random random = new Random(SEED);
    private final AuditedClients audited = new AuditedClients(random);

    @Test
    @Timeout(value = 1, unit = TimeUnit.HOURS)
    void nothingAcknowledgedIsLostDoubledOrReordered() throws Exception {
        try (ChildProcess broker = start()) {
            finishExchanges(broker);
        }
        for (int round = 0; round < KILLS; round++) {
            if (random.nextInt(4) == 0) {
                try (ChildProcess recovering = start()) {
                    recovering.process.waitFor(random.nextInt(900), TimeUnit.MILLISECONDS);
                }
            }
            try (ChildProcess broker = start()) {
                runUntilKilled(broker, round);
            }
        }
        try (ChildProcess broker = start()) {
            finishExchanges(broker);
            audit(broker.port());
        }
        try (Stream<Path> copies = Files.list(directory.resolve("tmp"))) {
            assertThat(copies.filter(copy -> copy.toString().contains("rocksdb")))
                    .isEmpty();
        }
    }

    /** The limit makes the cache and the journal small, so that kills also meet checkpoints and reused segments. */
    private ChildProcess start() throws IOException {
        return NightjarCommand.start(
                directory,
                "-Djava.io.tmpdir=" + Files.createDirectories(directory.resolve("tmp")),
                "-XX:TieredStopAtLevel=1",
                "serve",
                "--port",
                "0",
                "--threads",
                "2",
                "--store-bytes",
                "40000000");
    }

    private void runUntilKilled(ChildProcess broker, int round) throws IOException {
        int port = broker.port();
        TestClient mortal =
                TestClient.connect(port, Hello.of("mortal").will(Packets.retained("will", "round " + round, 1), 0));
        List<Device> present = audited.all.stream()
                .filter(device -> device != audited.subscribers.get(1) || round % 3 == 0)
                .toList();
        present.forEach(device -> device.connect(new SocketPipe(port)));
        CompletableFuture.delayedExecutor(100 + random.nextInt(900), TimeUnit.MILLISECONDS)
                .execute(broker.process::destroyForcibly);
        try (mortal) {
            while (broker.process.isAlive()) {
                audited.publish();
                exchange(present);
            }
        } catch (UncheckedIOException e) {
            broker.process.onExit().join();
        }
        present.forEach(device -> device.client().close());
        assertThat(broker.errors()).noneMatch(line -> line.contains("ERROR") || line.contains("Disconnected"));
    }

    private static boolean exchange(List<Device> devices) {
        return devices.stream().filter(AuditedClients::exchange).count() > 0;
    }

    private void finishExchanges(ChildProcess broker) throws Exception {
        int port = broker.port();
        audited.all.forEach(device -> device.connect(new SocketPipe(port)));
        long deadline = System.nanoTime() + TimeUnit.MINUTES.toNanos(1L + KILLS / 20);
        while (!audited.all.stream().allMatch(device -> device.isReady() && device.isIdle())
                || !audited.missing().isEmpty()) {
            assertThat(System.nanoTime() - deadline)
                    .as(() -> "time left with seed " + SEED + "; missing "
                            + audited.missing().stream().limit(5).toList())
                    .isNegative();
            do {
                Thread.sleep(2);
            } while (exchange(audited.all));
        }
    }

    private void audit(int port) {
        audited.audit(port);
        try (TestClient reader = TestClient.connect(port, Hello.of("reader"))) {
            assertThat(reader.subscribe("will", 0).receive().text()).isEqualTo("round " + (KILLS - 1));
        }
        System.out.printf("%d kills: %,d acknowledged messages audited%n", KILLS, audited.acknowledged());
    }
}
