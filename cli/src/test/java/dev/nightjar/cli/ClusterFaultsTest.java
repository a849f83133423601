package dev.nightjar.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.server.testing.ApiClient;
import dev.nightjar.testing.Eventually;
import dev.nightjar.testing.Hello;
import dev.nightjar.testing.Packets;
import dev.nightjar.testing.TestClient;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** Injects faults into three real nodes under load, and then audits every acknowledged message for loss, order and QoS 2 repeats. */
@EnabledOnOs(OS.LINUX)
class ClusterFaultsTest {
    /** Run more with -Drounds=N, or others with -Dseed=N. Each fault comes once before any comes again. */
    private static final int ROUNDS = Integer.getInteger("rounds", 3);

    private static final long SEED = Long.getLong("seed", 1);

    /** Long enough for gRPC's pauses between attempts to connect to reach their limit. Later outages are shorter. */
    private static final int LONG_OUTAGE_SECONDS = Integer.getInteger("outage", ROUNDS > 10 ? 200 : 1);

    private static final int DISK_MEBIBYTES = 256;

    private enum Fault {
        KILL_LEADER,
        KILL_FOLLOWER,
        KILL_ALL,
        FREEZE,
        PARTITION,
        TEAR,
        WIPE,
        RESTART_EACH,
        LONG_OUTAGE,
        FULL_DISK,
        SNAPSHOT_TRANSFER
    }

    @TempDir
    Path directory;

    private final Random random = new Random(SEED);
    private Nodes processes;
    private List<NodeProcess> nodes;
    private final PeerProxy network = new PeerProxy();
    private final AuditedClients audited = new AuditedClients(random);
    private FailoverDriver driver;
    private long longestPauseMillis;
    private long longestRecoveryMillis;
    private int outages;

    @AfterEach
    void stop() throws IOException {
        Optional.ofNullable(driver).ifPresent(FailoverDriver::close);
        processes.close();
        network.close();
    }

    @Test
    @Timeout(value = 2, unit = TimeUnit.HOURS)
    void nothingAcknowledgedIsLostDoubledOrReordered() throws Exception {
        processes = new Nodes(directory);
        nodes = processes.named("a", "b", "c");
        for (NodeProcess node : nodes) {
            node.useSmallDisk(DISK_MEBIBYTES);
        }
        network.wire(nodes, directory);
        restart(nodes);
        driver = new FailoverDriver(
                audited, nodes.stream().map(node -> node.port).toList(), SEED);
        driver.awaitCalm();
        driver.publishing = true;
        var faults = new ArrayList<>(List.of(Fault.values()));
        for (int round = 0; round < ROUNDS; round++) {
            if (round % faults.size() == 0) {
                Collections.shuffle(faults, random);
            }
            driver.awaitAcknowledgements();
            System.out.println("Round " + round + ": " + faults.get(round % faults.size()));
            inflict(faults.get(round % faults.size()));
        }
        driver.awaitAcknowledgements();
        driver.publishing = false;
        driver.awaitCalm();
        driver.close();
        audited.audit(nodes.get(0).port);
        System.out.printf(
                "%d rounds: %,d acknowledged messages audited; writes resumed within %d ms of killing a leader, and within %d ms of the end of a long outage%n",
                ROUNDS, audited.acknowledged(), longestPauseMillis, longestRecoveryMillis);
    }

    private void inflict(Fault fault) throws Exception {
        NodeProcess leader = leader();
        NodeProcess follower = others(leader).get(random.nextInt(2));
        NodeProcess any = random.nextBoolean() ? leader : follower;
        switch (fault) {
            case KILL_LEADER -> {
                try (TestClient witness = follower.client(Hello.of("witness"))) {
                    long killedAt = System.nanoTime();
                    leader.close();
                    witness.publish("probe", "", 1);
                    longestPauseMillis = Math.max(longestPauseMillis, (System.nanoTime() - killedAt) / 1_000_000);
                }
                carryOnWithout(leader);
            }
            case KILL_FOLLOWER -> carryOnWithout(follower);
            case KILL_ALL -> restart(nodes);
            case FREEZE -> {
                any.signal("STOP");
                driver.awaitAcknowledgements();
                any.signal("CONT");
            }
            case PARTITION -> partition(any);
            case TEAR -> {
                any.close();
                tear(any.segments().get(any.segments().size() - 1));
                restart(List.of(any));
            }
            case WIPE -> {
                any.close();
                any.wipe();
                restart(List.of(any));
            }
            case RESTART_EACH -> {
                for (NodeProcess node : nodes) {
                    node.terminate();
                    restart(List.of(node));
                }
            }
            case LONG_OUTAGE -> outlive(leader);
            case FULL_DISK -> {
                any.disk.fillLeaving(random.nextBoolean() ? 0 : 1 << 20);
                any.awaitLog("because it is short of disk space");
                driver.awaitAcknowledgements();
                any.disk.free();
                any.awaitReady();
            }
            case SNAPSHOT_TRANSFER -> {
                Path newest = follower.segments().getLast();
                follower.close();
                // Once the leader has purged what the follower lacks, it must send a snapshot while it takes more.
                Eventually.holds(() -> {
                    try (TestClient bulk = leader.client(Hello.of("bulk"))) {
                        bulk.publish("nobody", "x".repeat(1 << 20), 1);
                    }
                    assertThat(NodeProcess.firstIndex(leader.segments().get(0)))
                            .isGreaterThan(NodeProcess.firstIndex(newest));
                });
                restart(List.of(follower));
            }
        }
    }

    /** Leaves one node alone. Only it has the whole log, so it must win the election when one other node returns. */
    private void outlive(NodeProcess survivor) throws Exception {
        List<NodeProcess> gone = others(survivor);
        gone.forEach(NodeProcess::close);
        Thread.sleep(Duration.ofSeconds(LONG_OUTAGE_SECONDS).dividedBy(++outages));
        NodeProcess returning = gone.getFirst();
        returning.start(nodes, "--snapshot-bytes", "2MB");
        returning.child.port();
        long listeningAt = System.nanoTime();
        returning.awaitReady();
        survivor.awaitReady();
        longestRecoveryMillis = Math.max(longestRecoveryMillis, (System.nanoTime() - listeningAt) / 1_000_000);
        restart(List.of(gone.getLast()));
    }

    private void carryOnWithout(NodeProcess node) throws Exception {
        node.close();
        driver.awaitAcknowledgements();
        restart(List.of(node));
    }

    /** The minority must acknowledge nothing, shed its clients and say that it is not ready. */
    private void partition(NodeProcess node) throws Exception {
        node.awaitReady();
        TestClient stranded = node.client(Hello.of("stranded"));
        network.isolated = node.peerPort;
        stranded.pipeline(1, i -> Packets.message("probe", "", 1));
        assertThat(stranded.expectDisconnect()).isEqualTo(0x89);
        assertThat(node.readiness()).isEqualTo(503);
        driver.awaitAcknowledgements();
        network.isolated = 0;
        node.awaitReady();
    }

    /** Zeroes the end of the last entry, as a loss of power leaves it. */
    private void tear(Path segment) throws IOException {
        byte[] bytes = Files.readAllBytes(segment);
        int end = bytes.length;
        while (end > 0 && bytes[end - 1] == 0) {
            end--;
        }
        if (segment.toString().contains("inprogress") && end > 40) {
            Arrays.fill(bytes, end - 1 - random.nextInt(20), end, (byte) 0);
            Files.write(segment, bytes);
        }
    }

    private void restart(List<NodeProcess> some) throws Exception {
        some.forEach(node -> Optional.ofNullable(node.child).ifPresent(child -> child.process.destroyForcibly()));
        for (NodeProcess node : some) {
            node.close();
            node.start(nodes, "--snapshot-bytes", "2MB");
        }
        for (NodeProcess node : nodes) {
            node.awaitReady();
        }
    }

    private NodeProcess leader() throws Exception {
        var found = new AtomicReference<NodeProcess>();
        Eventually.holds(() -> {
            ApiClient.Response answer = nodes.get(0).http.get("nodes");
            assertThat(answer.column("node_status")).containsExactly("running", "running", "running");
            assertThat(answer.column("leader")).contains("true");
            found.set(nodes.get(answer.column("leader").indexOf("true")));
        });
        return found.get();
    }

    private List<NodeProcess> others(NodeProcess node) {
        return nodes.stream().filter(other -> other != node).toList();
    }
}
