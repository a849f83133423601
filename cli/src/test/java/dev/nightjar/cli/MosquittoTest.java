package dev.nightjar.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.Bridge;
import dev.nightjar.Nightjar;
import dev.nightjar.api.Client;
import dev.nightjar.api.Events;
import dev.nightjar.api.Message;
import dev.nightjar.bridge.BridgeTopic;
import dev.nightjar.server.testing.ChildProcess;
import dev.nightjar.testing.Cable;
import dev.nightjar.testing.Eventually;
import dev.nightjar.testing.Hello;
import dev.nightjar.testing.Packets;
import dev.nightjar.testing.TestClient;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Mosquitto's clients, and a real Mosquitto as a bridge. */
class MosquittoTest {
    @TempDir
    Path directory;

    private final BlockingQueue<String> subscriptions = new LinkedBlockingQueue<>();
    private final BlockingQueue<Message> received = new LinkedBlockingQueue<>();
    private final Nightjar broker = Nightjar.builder()
            .port(0)
            .inMemory()
            .events(new Events() {
                @Override
                public void subscribed(Client client, String filter, int qos) {
                    subscriptions.add(filter);
                }
            })
            .start();
    private final String port = "" + broker.port();

    @AfterEach
    void stop() {
        broker.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {"mqttv31", "mqttv311", "mqttv5"})
    void pubReachesSub(String version) throws Exception {
        try (var sub = ChildProcess.tool(
                directory,
                "mosquitto_sub",
                "-h",
                "127.0.0.1",
                "-p",
                port,
                "-V",
                version,
                "-t",
                "a/#",
                "-q",
                "2",
                "-v",
                "-C",
                "1")) {
            subscriptions.take();
            try (var pub = ChildProcess.tool(
                    directory,
                    "mosquitto_pub",
                    "-h",
                    "127.0.0.1",
                    "-p",
                    port,
                    "-V",
                    version,
                    "-t",
                    "a/b",
                    "-q",
                    "2",
                    "-m",
                    "hello")) {
                assertThat(pub.status()).isZero();
            }
            assertThat(sub.output()).containsExactly("a/b hello");
        }
    }

    @Test
    void rrGetsItsReply() throws Exception {
        broker.subscribe(
                "ask",
                request -> broker.publish(Message.to(request.responseTopic().orElseThrow())
                                .payload("re: " + request.text())
                                .build())
                        .join());
        try (var rr = ChildProcess.tool(
                directory, "mosquitto_rr", "-h", "127.0.0.1", "-p", port, "-t", "ask", "-e", "answer", "-m", "time")) {
            assertThat(rr.output()).containsExactly("re: time");
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {4, 5})
    void retainedValuesThatChangedOnBothSidesOfABridgeToMosquittoEndUpTheSame(int level) throws Exception {
        int farPort = ChildProcess.freePort();
        Files.writeString(
                directory.resolve("remote.conf"),
                "user %s\nlistener %d 127.0.0.1\nallow_anonymous true\n"
                        .formatted(System.getProperty("user.name"), farPort));
        try (var remote = ChildProcess.tool(directory, "mosquitto", "-c", "remote.conf");
                var cable = new Cable();
                var edge = Nightjar.builder()
                        .port(0)
                        .inMemory()
                        .bridge(Bridge.to("b", cable.address())
                                .protocolLevel(level)
                                .topic(BridgeTopic.of(BridgeTopic.Direction.BOTH, "t/#")))
                        .start()) {
            Eventually.holds(() -> assertThat(remote.errors()).anyMatch(line -> line.endsWith("running")));
            cable.leadTo(farPort);
            TestClient there = TestClient.connect(farPort, Hello.of("there"));
            Stream.of("t/both", "t/quiet").forEach(topic -> there.publish(Packets.retained(topic, "old", 1)));
            Eventually.holds(() -> assertThat(valuesAt(edge.port())).containsExactly("old", "old"));
            cable.cut();
            Eventually.holds(
                    () -> assertThat(edge.admin().bridges().get(0).connected()).isFalse());
            edge.publish(Packets.retained("t/both", "edge", 1)).join();
            there.publish(Packets.retained("t/quiet", "remote", 0));
            there.publish(Packets.retained("t/both", "remote", 1));
            cable.leadTo(farPort);
            Eventually.holds(() -> assertThat(valuesAt(edge.port()))
                    .isEqualTo(valuesAt(farPort))
                    .endsWith("remote")
                    .doesNotContain("old"));
            there.close();
        }
    }

    private static List<String> valuesAt(int port) {
        return Stream.of("t/both", "t/quiet")
                .map(topic -> {
                    try (var reader = TestClient.connect(port, Hello.of(""))) {
                        return reader.subscribe(topic, 0).receive().text();
                    }
                })
                .toList();
    }

    @Test
    void aMosquittoBridgeConnectsAndHearsNoEcho() throws Exception {
        Path socket = directory.resolve("m.sock");
        Files.writeString(
                directory.resolve("bridge.conf"), """
                user %s
                listener 0 %s
                allow_anonymous true
                connection cabin
                address 127.0.0.1:%s
                remote_clientid cabin
                topic both/# both 1
                """.formatted(System.getProperty("user.name"), socket, port));
        broker.publish(Packets.retained("both/down", "from nightjar", 1)).join();
        broker.subscribe("$SYS/broker/connection/cabin/state", received::add);
        try (var mosquitto = ChildProcess.tool(directory, "mosquitto", "-c", "bridge.conf")) {
            assertThat(received.take().text()).isEqualTo("1");
            try (var sub = ChildProcess.tool(
                    directory, "mosquitto_sub", "--unix", socket.toString(), "-t", "both/#", "-C", "3")) {
                assertThat(sub.line()).isEqualTo("from nightjar");
                broker.subscribe("both/up", received::add);
                try (var pub = ChildProcess.tool(
                        directory,
                        "mosquitto_pub",
                        "--unix",
                        socket.toString(),
                        "-t",
                        "both/up",
                        "-q",
                        "1",
                        "-m",
                        "up")) {
                    assertThat(received.take().text()).isEqualTo("up");
                }
                broker.publish(Packets.message("both/down", "last", 1)).join();
                assertThat(sub.output()).containsExactly("up", "last");
            }
        }
        assertThat(received.take().text()).as("its will").isEqualTo("0");
    }
}
