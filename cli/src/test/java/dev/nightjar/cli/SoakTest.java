package dev.nightjar.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.Nightjar;
import dev.nightjar.api.Message;
import dev.nightjar.api.PasswordHash;
import dev.nightjar.server.testing.ApiClient;
import dev.nightjar.server.testing.ChildProcess;
import dev.nightjar.server.testing.MockWebhook;
import dev.nightjar.server.testing.TestAuthority;
import dev.nightjar.testing.Eventually;
import dev.nightjar.testing.Hello;
import dev.nightjar.testing.TestClient;
import dev.nightjar.util.Disk;
import io.netty.handler.codec.mqtt.MqttMessageType;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** Abuses one small broker with every feature on, while audited clients go on working. Run it with -Dminutes=30. */
@EnabledOnOs(OS.LINUX)
@EnabledIfSystemProperty(named = "minutes", matches = "\\d+")
class SoakTest {
    private static final int DESCRIPTORS = 3000;
    private static final int HTTP_MESSAGES = 200;

    private record Usage(long memoryMiB, long threads, long descriptors, long diskMiB) {}

    @TempDir
    Path directory;

    private final int tlsPort = ChildProcess.freePort();
    private final int webSocketPort = ChildProcess.freePort();
    private final AuditedClients audited = new AuditedClients(new Random(1));
    private final Set<String> bridged = ConcurrentHashMap.newKeySet();
    private final Set<String> routed = new HashSet<>();
    private ChildProcess broker;

    @Test
    @Timeout(value = 25, unit = TimeUnit.HOURS)
    void usageStaysFlatAndNothingAcknowledgedIsLost() throws Exception {
        var usages = new ArrayList<Usage>();
        try (var webhook = new MockWebhook();
                Nightjar cloud = Nightjar.builder().port(0).inMemory().start();
                ChildProcess started = start(webhook, cloud)) {
            broker = started;
            ApiClient http = ApiClient.as("root", broker.httpAddress());
            cloud.subscribe("out/#", message -> bridged.add(message.text()));
            try (var driver = new FailoverDriver(audited, List.of(broker.port()), 1)) {
                driver.awaitCalm();
                Instant end = Instant.now().plus(Duration.ofMinutes(Long.getLong("minutes")));
                while (Instant.now().isBefore(end)) {
                    driver.publishing = true;
                    abuse(http, webhook, usages.size());
                    driver.awaitAcknowledgements();
                    driver.publishing = false;
                    Thread.sleep(3000);
                    usages.add(usage());
                    System.out.println("Round " + usages.size() + ": " + usages.get(usages.size() - 1));
                }
                driver.awaitCalm();
            }
            audited.audit(broker.port());
            System.out.printf("%,d acknowledged messages audited%n", audited.acknowledged());
            assertThat(broker.errors()).noneMatch(line -> line.contains("LEAK") || line.contains("ERROR"));
            assertThat(broker.errors())
                    .filteredOn(line -> line.contains("quota exceeded"))
                    .allMatch(line -> line.contains("\"half") || line.contains("\"stalled"));
        } finally {
            Files.write(Path.of("target/soak.log"), broker == null ? List.of() : broker.errors());
        }
        assertFlat(usages, Usage::memoryMiB, 64);
        assertFlat(usages, Usage::threads, 8);
        assertFlat(usages, Usage::descriptors, 30);
        assertFlat(usages, Usage::diskMiB, 256);
    }

    private ChildProcess start(MockWebhook webhook, Nightjar cloud) throws Exception {
        new TestAuthority(directory).issue("server");
        Files.writeString(directory.resolve("keys"), ApiClient.KEYS);
        Files.writeString(directory.resolve("acl"), "pattern readwrite #\n");
        Files.writeString(
                directory.resolve("passwd"),
                "ann:"
                        + PasswordHash.create("secret".getBytes(UTF_8), 1000, false)
                                .text());
        Files.writeString(
                directory.resolve("n.toml"),
                """
                port = 0
                http_port = 0
                tls_port = %d
                ws_port = %d
                certificate = "server.crt"
                key = "server.key"
                api_keys_file = "keys"
                acl_file = "acl"
                password_file = "passwd"
                allow_anonymous = true
                [[bridge]]
                name = "up"
                address = "mqtt://127.0.0.1:%d"
                [[bridge.topic]]
                pattern = "out/#"
                """.formatted(tlsPort, webSocketPort, cloud.port())
                        + webhook.route("filter = \"out/#\"\nmode = \"batch\""));
        return NightjarCommand.startWithDescriptors(
                DESCRIPTORS,
                directory,
                "-Xmx256m",
                "-XX:MaxDirectMemorySize=256m",
                "-Dio.netty.leakDetection.level=paranoid",
                "serve",
                "-c",
                "n.toml");
    }

    private void abuse(ApiClient http, MockWebhook webhook, int round) throws Exception {
        // The requests that an open console makes.
        assertThat(http.get("topics/levels").status()).isEqualTo(200);
        assertThat(http.post("traces", "{'topic':'#','seconds':20}").status()).isEqualTo(201);
        var misbehaving = new MisbehavingClients(broker.port());
        misbehaving.reconnect(500, 2);
        misbehaving.stall(
                40,
                "#",
                () -> bench("ws://127.0.0.1:" + webSocketPort, "--size", "4096", "--rate", "5000", "--aliases"));
        bench(
                "mqtts://127.0.0.1:" + tlsPort,
                "--cafile",
                "ca.crt",
                "--persistent",
                "--retain",
                "--topics",
                "100",
                "--size",
                "500",
                "--rate",
                "10000");
        misbehaving.halfSend(2000);
        // The store has to go on, and to open new files, while no descriptor is left for clients.
        try (var writer = TestClient.connect(
                        broker.port(), Hello.durable("writer").cleanStart())
                .subscribe("big", 1)) {
            misbehaving.holdIdleSockets(DESCRIPTORS + 200, () -> {
                Thread.sleep(1000);
                writer.pipeline(
                        1, i -> Message.to("big").payload(new byte[8 << 20]).build());
                assertThat(writer.await())
                        .isNotEmpty()
                        .noneMatch(packet -> packet.fixedHeader().messageType() == MqttMessageType.DISCONNECT);
                Thread.sleep(2000);
            });
        }
        useHttp(http, webhook, round);
    }

    private void bench(String url, String... flags) throws Exception {
        try (var bench = NightjarCommand.start(
                directory,
                Stream.concat(
                                Stream.of(
                                        "-XX:TieredStopAtLevel=1",
                                        "bench",
                                        "--url",
                                        url,
                                        "-u",
                                        "ann",
                                        "-P",
                                        "secret",
                                        "--publishers",
                                        "10",
                                        "-q",
                                        "1",
                                        "--warmup",
                                        "0",
                                        "--seconds",
                                        "3"),
                                Stream.of(flags))
                        .toArray(String[]::new))) {
            List<String> output = bench.output();
            assertThat(bench.status()).as("%s %s", output, bench.errors()).isZero();
        }
    }

    private void useHttp(ApiClient http, MockWebhook webhook, int round) throws Exception {
        List<String> texts = IntStream.range(0, HTTP_MESSAGES)
                .mapToObj(i -> "m" + round + "-" + i)
                .toList();
        for (String text : texts) {
            assertThat(http.post("publish", "{'topic':'out/x','qos':1,'payload':'" + text + "'}")
                            .status())
                    .isEqualTo(200);
        }
        for (String path : List.of("clients", "subscriptions", "mqtt/retainer/messages", "figures")) {
            assertThat(http.get(path).status()).as(path).isEqualTo(200);
        }
        while (!routed.containsAll(texts)) {
            webhook.taken(1)
                    .forEach(event -> routed.add(
                            event.has("data")
                                    ? event.get("data").asText()
                                    : new String(
                                            Base64.getDecoder()
                                                    .decode(event.get("data_base64")
                                                            .asText()),
                                            UTF_8)));
        }
        Eventually.holds(() -> assertThat(bridged).containsAll(texts));
    }

    private Usage usage() throws IOException {
        Path process = Path.of("/proc/" + broker.process.pid());
        long residentPages =
                Long.parseLong(Files.readString(process.resolve("statm")).split(" ", -1)[1]);
        try (Stream<Path> files = Files.walk(directory.resolve("nightjar-data"))) {
            return new Usage(
                    residentPages >> 8,
                    Disk.list(process.resolve("task")).size(),
                    Disk.list(process.resolve("fd")).size(),
                    files.mapToLong(file -> file.toFile().length()).sum() >> 20);
        }
    }

    /** Compares the peak of the last third of the rounds with the peak before it. */
    private static void assertFlat(List<Usage> usages, ToLongFunction<Usage> measure, long slack) {
        int split = usages.size() * 2 / 3;
        long before = usages.stream().limit(split).mapToLong(measure).max().orElseThrow();
        assertThat(usages.stream().skip(split).mapToLong(measure).max().orElseThrow())
                .as("%s", usages)
                .isLessThanOrEqualTo(before + slack);
    }
}
