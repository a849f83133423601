package dev.nightjar.storage.internal;

import static dev.nightjar.testing.Packets.message;
import static dev.nightjar.testing.Packets.retained;
import static io.netty.handler.codec.mqtt.MqttMessageType.PUBREC;
import static io.netty.handler.codec.mqtt.MqttMessageType.PUBREL;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.Admin;
import dev.nightjar.Bridge;
import dev.nightjar.FeedDefinition;
import dev.nightjar.Nightjar;
import dev.nightjar.access.AccessRule;
import dev.nightjar.admin.Ban;
import dev.nightjar.admin.BridgeInfo;
import dev.nightjar.admin.Definition;
import dev.nightjar.admin.User;
import dev.nightjar.api.Message;
import dev.nightjar.api.PasswordHash;
import dev.nightjar.bridge.BridgeTopic;
import dev.nightjar.testing.Delivery;
import dev.nightjar.testing.Hello;
import dev.nightjar.testing.Packets;
import dev.nightjar.testing.TestClient;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Data directories that earlier releases wrote must open whole. Each format has one, made by {@link #main}. */
class OldFormatsTest {
    private static final String LONG = "x".repeat(2000);
    private static final Message REQUEST = Message.to("queued/request")
            .payload(LONG)
            .responseTopic("reply")
            .correlationData(new byte[] {0, 1})
            .userProperty("k", "v")
            .build();

    private static final User USER = new User("ann", true, "c");
    private static final List<AccessRule> RULES =
            List.of(new AccessRule(false, AccessRule.Operation.PUBLISH, "a/${username}", List.of(1), true));
    private static final Ban BAN = new Ban(
            Ban.Kind.NETWORK, "192.0.2.0/24", "root", "why", Instant.EPOCH, Instant.parse("3000-01-01T00:00:00Z"));

    @TempDir
    Path temp;

    /** Writes a directory in the present format, and halts as a crash would. */
    public static void main(String[] args) {
        Nightjar broker = Directories.broker(Path.of(args[0])).start();
        int port = broker.port();
        Admin admin = broker.admin();
        admin.users().add(USER, PasswordHash.of("pw"));
        admin.rulesByUser().put("ann", RULES);
        admin.rulesByClientId().put("c", RULES);
        admin.setRulesForAll(RULES);
        admin.bans().add(BAN);
        admin.definitions().add(new FeedDefinition("f", List.of("fed/#"), "about f"));
        admin.definitions()
                .add(Bridge.to("b", "127.0.0.1:1")
                        .password("pw")
                        .topic(BridgeTopic.of(BridgeTopic.Direction.OUT, "out/#"))
                        .paused(true));
        TestClient publisher = TestClient.connect(port, forever("publisher"));
        publisher.publish(Message.to("state/lasting")
                .payload("kept")
                .retain(true)
                .expiry(Duration.ofDays(100 * 365))
                .build());
        publisher.publish(Message.to("state/brief")
                .payload("expired")
                .retain(true)
                .expiry(Duration.ofSeconds(5))
                .build());
        TestClient.connect(port, forever("twin").level(4))
                .subscribe("queued/request", 1)
                .disconnect();
        TestClient.connect(port, forever("worker"))
                .subscribe("$share/g/jobs", 1)
                .disconnect();
        TestClient online = TestClient.connect(port, forever("online").receiveMaximum(2));
        online.trySubscribe(2, 7, "queued/#");
        publisher.publish("queued/released", "released", 2);
        Delivery released = online.expectPublish();
        online.ack(PUBREC, released.packetId());
        online.expectAck(PUBREL, released.packetId());
        publisher.publish(REQUEST);
        publisher.publish("jobs", "job", 1);
        publisher.send(Packets.publish(message("queued/unreleased", "once", 2), 99, false));
        publisher.expectAck(PUBREC, 99);
        TestClient.connect(port, Hello.of("mortal").will(retained("state/will", "gone", 1), 0));
        Runtime.getRuntime().halt(0);
    }

    private static Hello forever(String id) {
        return Hello.of(id).resume().expiry(-1);
    }

    @ParameterizedTest
    @ValueSource(strings = {"format-1", "format-2", "format-3", "format-4", "format-5", "format-6"})
    void opensWhole(String name) {
        try (var broker = Directories.broker(Directories.copy(Path.of("src/test/data", name), temp))
                        .start();
                var publisher = TestClient.connect(broker.port(), forever("publisher"));
                var online = TestClient.connect(broker.port(), forever("online"));
                var twin = TestClient.connect(broker.port(), forever("twin").level(4));
                var worker = TestClient.connect(broker.port(), forever("worker"))) {
            publisher.send(Packets.publish(message("queued/unreleased", "once", 2), 99, true));
            publisher.expectAck(PUBREC, 99);
            publisher.publish("queued/new", "new", 1);

            online.expectAck(PUBREL, 1);
            Delivery request = online.receive();
            assertThat(request).usingRecursiveComparison().isEqualTo(new Delivery(REQUEST, 2, true, List.of(7)));
            assertThat(List.of(online.receive().text(), online.receive().text()))
                    .containsExactly("once", "new");
            assertThat(twin.receive().text()).isEqualTo(LONG);
            assertThat(worker.receive().text()).isEqualTo("job");
            publisher.subscribe("state/#", 0);
            assertThat(List.of(publisher.receive().text(), publisher.receive().text()))
                    .containsExactly("kept", "gone");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = "format-6")
    void theRegistryOpensWhole(String name) throws InterruptedException {
        try (var broker = Directories.broker(Directories.copy(Path.of("src/test/data", name), temp))
                .start()) {
            Admin admin = broker.admin();
            assertThat(admin.users().list()).containsExactly(USER);
            assertThat(admin.users().hasPassword("ann", "pw".getBytes(UTF_8))).isTrue();
            assertThat(List.of(
                            admin.rulesByUser().find("ann").orElseThrow(),
                            admin.rulesByClientId().find("c").orElseThrow(),
                            admin.rulesForAll()))
                    .containsOnly(RULES);
            assertThat(admin.bans().list()).containsExactly(BAN);
            assertThat(admin.definitions().feeds()).containsExactly(new Definition("f", "about f", true));
            broker.publish(message("out/1", "", 1)).join();
            assertThat(admin.bridges())
                    .containsExactly(new BridgeInfo("b", "mqtt://127.0.0.1:1", false, "it is paused", 1, 0, true));
        }
    }
}
