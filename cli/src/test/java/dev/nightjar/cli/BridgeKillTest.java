package dev.nightjar.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.server.testing.ChildProcess;
import dev.nightjar.testing.Cable;
import dev.nightjar.testing.Eventually;
import dev.nightjar.testing.Hello;
import dev.nightjar.testing.TestClient;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Real processes on both sides of a bridge, which are cut apart and killed while messages flow both ways. */
class BridgeKillTest {
    private static final int PER_ROUND = 800;

    @TempDir
    Path directory;

    private final List<ChildProcess> children = new ArrayList<>();

    /** A broker that can be started again on its stored state. */
    private final class Site {
        final String name;
        final boolean mosquitto;
        final int port;
        ChildProcess child;

        Site(String name, boolean mosquitto, String bridge) throws Exception {
            this.name = name;
            this.mosquitto = mosquitto;
            port = ChildProcess.freePort();
            Files.writeString(
                    directory.resolve(name + ".conf"),
                    (mosquitto
                                            ? "user " + System.getProperty("user.name")
                                                    + "\nlistener %d 127.0.0.1\nallow_anonymous true\nmax_queued_messages 0\npersistence true\npersistence_file %s.db\n"
                                            : "port = %d\ndata_dir = '%s'\n")
                                    .formatted(port, name)
                            + bridge);
            start();
        }

        void start() throws Exception {
            child = mosquitto
                    ? ChildProcess.tool(directory, "mosquitto", "-c", name + ".conf")
                    : NightjarCommand.start(directory, "serve", "--config", name + ".conf");
            children.add(child);
            while (!accepts()) {
                assertThat(child.process.isAlive())
                        .as("alive, with %s", child.errors())
                        .isTrue();
                Thread.sleep(20);
            }
        }

        private boolean accepts() {
            try (var probe = new Socket(InetAddress.getLoopbackAddress(), port)) {
                return probe.isConnected();
            } catch (IOException e) {
                return false;
            }
        }

        /** Mosquitto loses what it has acknowledged unless it is stopped politely. */
        void restart() throws Exception {
            if (mosquitto) {
                child.process.destroy();
                child.status();
            }
            child.close();
            start();
        }

        ChildProcess run(String arguments) throws IOException {
            var client = ChildProcess.tool(directory, (arguments + " -h 127.0.0.1 -V 5 -p " + port).split(" ", -1));
            children.add(client);
            return client;
        }

        ChildProcess reader(String topic, String more) throws IOException {
            return run("mosquitto_sub -c -i reader -q 2 -t " + topic + more);
        }

        void awaitSubscriber(String topic) throws Exception {
            try (var client = TestClient.connect(port, Hello.of("prober"))) {
                Eventually.holds(() -> assertThat(client.publish(topic, "", 1)).isZero());
            }
        }

        void publish(String topic, int qos, int round) {
            try (var client = TestClient.connect(port, Hello.of("writer"))) {
                IntStream.range(round * PER_ROUND, (round + 1) * PER_ROUND)
                        .forEach(i -> assertThat(client.publish(topic, Integer.toString(i), qos))
                                .isZero());
            }
        }
    }

    @AfterEach
    void stopAll() {
        children.forEach(ChildProcess::close);
    }

    @ParameterizedTest
    @CsvSource({
        "nightjar, nightjar, 5, 2",
        "nightjar, mosquitto, 5, 1",
        "nightjar, mosquitto, 3.1.1, 1",
        "mosquitto, nightjar, 3.1.1, 1"
    })
    void nothingAcknowledgedIsLost(String dialler, String dialled, String version, int qos) throws Exception {
        try (var cable = new Cable()) {
            var remote = new Site("remote", dialled.equals("mosquitto"), "");
            cable.leadTo(remote.port);
            var local = new Site(
                    "local",
                    dialler.equals("mosquitto"),
                    dialler.equals("mosquitto")
                            ? "connection b\naddress %s\nremote_clientid b\nrestart_timeout 1\ntopic up out 1\ntopic down in 1\ntopic probe in 1\n"
                                    .formatted(cable.address())
                            : "[[bridge]]\nname = 'b'\naddress = '%s'\nversion = '%s'\nlongest_retry_seconds = 1\n[[bridge.topic]]\npattern = 'up'\n[[bridge.topic]]\npattern = 'down'\ndirection = 'in'\n[[bridge.topic]]\npattern = 'probe'\ndirection = 'in'"
                                    .formatted(cable.address(), version));
            assertThat(remote.reader("up", " -E").status()).isZero();
            assertThat(local.reader("down", " -E").status()).isZero();
            List<Callable<?>> blows = List.of(
                    () -> {
                        cable.cut();
                        return null;
                    },
                    () -> {
                        local.restart();
                        return null;
                    },
                    () -> {
                        remote.restart();
                        return null;
                    });
            remote.awaitSubscriber("probe");
            for (int round = 0; round < blows.size(); round++) {
                // A backlog gathers, so that the kill comes while it is being forwarded.
                cable.cut();
                local.publish("up", qos, round);
                remote.publish("down", qos, round);
                cable.leadTo(remote.port);
                cable.awaitBytes(2000);
                blows.get(round).call();
                cable.leadTo(remote.port);
            }
            for (ChildProcess reader : List.of(remote.reader("up", ""), local.reader("down", ""))) {
                for (int next = 0; next < blows.size() * PER_ROUND; ) {
                    int number = Integer.parseInt(reader.line());
                    assertThat(number).isBetween(qos == 2 ? next : 0, next);
                    next = Math.max(next, number + 1);
                }
            }
        }
    }
}
