package dev.nightjar.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.api.ReasonCode;
import dev.nightjar.api.Sender;
import dev.nightjar.server.testing.ApiClient;
import dev.nightjar.server.testing.TestServer;
import dev.nightjar.testing.Eventually;
import dev.nightjar.testing.Hello;
import dev.nightjar.testing.Packets;
import dev.nightjar.testing.TestClient;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** One caller's trouble must not reach the others. */
class HttpIsolationTest {
    private static final String HEAD =
            "%s HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer root-secret\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n";

    @TempDir
    Path directory;

    private final List<Socket> sockets = new ArrayList<>();

    @AfterEach
    void closeSockets() throws IOException {
        for (Socket socket : sockets) {
            socket.close();
        }
    }

    private void sendAndNeverRead(URI address, int count, String text) throws IOException {
        for (int i = 0; i < count; i++) {
            var socket = new Socket();
            sockets.add(socket);
            socket.setReceiveBufferSize(4096);
            socket.connect(new InetSocketAddress(InetAddress.getLoopbackAddress(), address.getPort()));
            try {
                socket.getOutputStream().write(text.getBytes(UTF_8));
            } catch (SocketException evicted) {
                socket.close();
            }
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"waiting requests", "unread pages", "unfinished headers", "unfinished bodies"})
    void allMemoryBelongsToABudget(String load) throws Exception {
        Files.writeString(directory.resolve("keys"), ApiClient.KEYS);
        try (var broker = NightjarCommand.start(
                directory,
                "-Xmx64m",
                "-XX:+ExitOnOutOfMemoryError",
                "serve",
                "--port",
                "0",
                "--http-port",
                "0",
                "--api-keys-file",
                "keys")) {
            ApiClient http = ApiClient.as("root", broker.httpAddress());
            TestClient.connect(broker.port(), Hello.durable("x"))
                    .subscribe("t", 1)
                    .disconnect();
            String request =
                    "{\"topic\":\"t\",\"qos\":1,\"timeout_ms\":600000,\"payload\":\"" + "x".repeat(7000) + "\"}";
            switch (load) {
                case "waiting requests" ->
                    sendAndNeverRead(
                            http.base, 6000, HEAD.formatted("POST /api/v5/request", request.length()) + request);
                case "unread pages" -> {
                    try (var publisher = TestClient.connect(broker.port(), Hello.of("p"))) {
                        IntStream.range(0, 800).forEach(i -> publisher.publish("t", "x".repeat(4096), 1));
                    }
                    assertThat(http.get("clients/x/queue?limit=800").status()).isEqualTo(200);
                    sendAndNeverRead(http.base, 100, HEAD.formatted("GET /api/v5/clients/x/queue?limit=800", 0));
                    Eventually.holds(() -> assertThat(
                                    http.get("clients/x/queue?limit=800").status())
                            .isEqualTo(200));
                }
                case "unfinished headers" ->
                    sendAndNeverRead(http.base, 500, "GET / HTTP/1.1\r\n" + "a:b\r\n".repeat(6000));
                default ->
                    sendAndNeverRead(
                            http.base, 3000, HEAD.formatted("POST /api/v5/publish", 1 << 20) + " ".repeat(30_000));
            }
            Eventually.holds(() -> assertThat(http.post("publish", "{'topic':'other','payload':''}")
                            .status())
                    .isEqualTo(202));
            assertThat(broker.errors()).noneMatch(line -> line.contains("OutOf"));
        }
    }

    @Test
    void aSlowSubscriberDelaysOnlyTheCallsThatItReads() throws Exception {
        try (var server = TestServer.withHttp(directory, "");
                var slow = server.client(Hello.of("slow").receiveMaximum(1)).subscribe("slow", 1);
                var healthy = server.client(Hello.of("healthy")).subscribe("other", 1)) {
            Sender sender = server.broker.sender("callers", Runnable::run);
            server.client(Hello.durable("away")).subscribe("stored", 1).disconnect();
            var held = new ArrayList<CompletableFuture<?>>();
            // It takes enough not to count as stalled, and a tenth of what it is offered.
            for (int round = 0; round < 20; round++) {
                held.add(sender.publish(Collections.nCopies(10, Packets.message("slow", "x".repeat(100_000), 1))));
                slow.receive();
                assertThat(sender.publish(List.of(Packets.message("nobody", "", 1)))
                                .join())
                        .containsExactly(ReasonCode.NO_MATCHING_SUBSCRIBERS);
                sender.publish(List.of(Packets.message("stored", "", 1))).join();
            }
            sender.publish(List.of(Packets.message("other", "m", 1))).join();
            assertThat(healthy.receive().text()).isEqualTo("m");
            held.forEach(CompletableFuture::join);
            assertThat(server.http("reader")
                            .get("clients/slow")
                            .json()
                            .get("mqueue_len")
                            .asInt())
                    .isBetween(179, 180);
        }
    }
}
