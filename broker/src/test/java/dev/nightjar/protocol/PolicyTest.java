package dev.nightjar.protocol;

import static dev.nightjar.testing.Packets.message;
import static dev.nightjar.testing.Packets.property;
import static dev.nightjar.testing.Packets.reasonCode;
import static io.netty.handler.codec.mqtt.MqttMessageType.AUTH;
import static io.netty.handler.codec.mqtt.MqttProperties.REQUEST_RESPONSE_INFORMATION;
import static io.netty.handler.codec.mqtt.MqttProperties.RESPONSE_INFORMATION;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.access.Action;
import dev.nightjar.access.Rules;
import dev.nightjar.api.Authenticator;
import dev.nightjar.api.Client;
import dev.nightjar.api.Discard;
import dev.nightjar.api.Login;
import dev.nightjar.api.Verdict;
import dev.nightjar.testing.FlakyStore;
import dev.nightjar.testing.Hello;
import dev.nightjar.testing.Packets;
import dev.nightjar.testing.Rig;
import dev.nightjar.testing.TestClient;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PolicyTest {
    private final Rig rig = new Rig();
    private final Map<String, Rules> rules = new HashMap<>();
    private final Set<String> revoked = new HashSet<>();

    @BeforeEach
    void setUp() {
        rig.policy = client -> rules.getOrDefault(client.id(), Rules.ALL).about(client.id(), client.identity());
        rig.authenticator = new Authenticator() {
            @Override
            public Verdict authenticate(Login login) {
                Verdict.Allow allow = Verdict.allowAs(login.clientId());
                return login.method() == null
                        ? allow
                        : allow.until(
                                Instant.ofEpochMilli(rig.settings().clock().wallMillis())
                                        .plusSeconds(Long.parseLong(new String(login.data(), UTF_8))));
            }

            @Override
            public boolean supports(String method) {
                return true;
            }

            @Override
            public boolean stillAdmits(Client client) {
                return !revoked.contains(client.id());
            }
        };
    }

    private static Rules reading(String filter) {
        return Rules.builder()
                .allowEverywhere(Action.SUBSCRIBE)
                .allow(Action.RECEIVE, filter)
                .build();
    }

    @Test
    void theFirstRuleThatMatchesDecidesAndNoneDenies() {
        Rules list = Rules.builder()
                .allow(Action.PUBLISH, "a/open")
                .deny(Action.ALL, "a/+")
                .allow(Action.ALL, "a/#")
                .deny(Action.ALL, "a/b/c")
                .build();
        assertThat(Stream.of("a/open", "a/other", "a/b/c", "a", "b", "$a")
                        .filter(topic -> list.allow(Action.PUBLISH, topic)))
                .containsExactly("a/open", "a/b/c", "a");
    }

    @Test
    void aGrantCoversOnlyFiltersThatAreNoWider() {
        Rules list = Rules.builder()
                .allow(Action.SUBSCRIBE, "a/+")
                .allow(Action.SUBSCRIBE, "b/#")
                .allow(Action.SUBSCRIBE, "c/x")
                .build();
        assertThat(Stream.of("a/x", "a/+", "a/#", "b/+/#", "b", "c/+", "+/x", "#")
                        .filter(filter -> list.allow(Action.SUBSCRIBE, filter)))
                .containsExactly("a/x", "a/+", "b/+/#", "b");
    }

    @ParameterizedTest
    @CsvSource({
        "ann, ann/x, true",
        "ann, bob/x, false",
        "+, bob/x, false",
        "'#', bob/x, false",
        "a/b, a/b/x, false",
        "$SYS, $SYS/x, false",
        "'', /x, false"
    })
    void aNameFillsOneLevelAndNothingElse(String name, String topic, boolean allowed) {
        assertThat(Rules.builder()
                        .allow(Action.ALL, Rules.NAME + "/#")
                        .build()
                        .about("c", name)
                        .allow(Action.RECEIVE, topic))
                .isEqualTo(allowed);
    }

    @Test
    void aReviewChangesRulesForConnectedClientsAndEndsOnlyTheRevoked() {
        TestClient staying = rig.client("staying").subscribe("#", 1);
        TestClient leaving = rig.client(Hello.of("leaving").will(message("a", "revoked will", 1), 0));
        TestClient muted = rig.client(Hello.of("muted").will(message("a", "forbidden will", 1), 0));
        assertThat(muted.publish("a", "before", 1)).isZero();
        rules.put("staying", reading("a"));
        rules.put("muted", Rules.NONE);
        revoked.add("leaving");

        rig.reviewAccess();

        assertThat(leaving.expectDisconnect()).isEqualTo(0x87);
        assertThat(muted.publish("a", "after", 1)).isEqualTo(0x87);
        muted.close();
        rig.client("publisher").pipeline(2, i -> message(i == 0 ? "b" : "a", "last " + i, 1));
        assertThat(staying.receiveTexts()).containsExactly("before", "last 1");
    }

    @Test
    void aLoginThatOverlapsAReviewIsReviewedToo() {
        rig.client("first");
        rig.logIsSlow = true;
        TestClient client = rig.open();
        client.send(Hello.of("c").build());
        revoked.add("c");
        rig.reviewAccess();
        rig.logIsSlow = false;
        rig.settle();
        client.expectConnack();
        assertThat(client.expectDisconnect()).isEqualTo(0x87);
    }

    @Test
    void credentialsExpireUnlessRenewed() {
        TestClient client = rig.client(Hello.of("c").authentication("TOKEN", "100"));
        rig.passSeconds(99);
        client.send(Packets.auth(0x19, "TOKEN", "100"));
        client.expect(AUTH);
        rig.passSeconds(99);
        client.ping();
        rig.passMillis(1001);
        assertThat(client.expectDisconnect()).isEqualTo(0xA0);
    }

    @Test
    void onlyItsOwnerReadsAReplyPrefixAndRespondersMayWriteIt() {
        rules.put("requester", Rules.NONE);
        rules.put("responder", Rules.NONE);
        TestClient requester = rig.client(Hello.of("requester").with(REQUEST_RESPONSE_INFORMATION, 1));
        String prefix = (String) property(requester.connack(), RESPONSE_INFORMATION);
        requester.subscribe(prefix + "/#", 1);
        TestClient spy = rig.client("spy").subscribe("#", 1);

        assertThat(rig.client("responder").publish(prefix + "/1", "reply", 1)).isZero();

        assertThat(requester.receiveTexts()).containsExactly("reply");
        spy.expectNothing();
    }

    @Test
    void aGroupSkipsMembersThatMayNotReceive() {
        rules.put("denied", reading("other"));
        TestClient denied = rig.client("denied").subscribe("$share/g/t", 1);
        TestClient permitted = rig.client("permitted").subscribe("$share/g/t", 1);
        rig.client("publisher").pipeline(10, i -> message("t", "m", 1));
        assertThat(permitted.receiveAll()).hasSize(10);
        denied.expectNothing();
    }

    @Test
    void anOfflineSessionCannotFillTheStoreWithWhatItMayNotReceive() {
        rig.store = new FlakyStore(2 << 20);
        rules.put("c", reading("t/0"));
        rig.client(Hello.durable("c")).subscribe("#", 1).disconnect();
        rig.crash();
        TestClient publisher = rig.client("publisher");
        for (int round = 0; round < 100; round++) {
            publisher.pipeline(100, i -> message("t/" + i % 50, i + "x".repeat(1000), 1));
            assertThat(publisher.poll()).allMatch(ack -> reasonCode(ack) == 0);
        }
        assertThat(rig.client(Hello.durable("c")).receiveAll())
                .hasSize(200)
                .allMatch(delivery -> delivery.message().topic().equals("t/0"));
        assertThat(rig.discards("c")).isEqualTo(Map.of(Discard.NOT_AUTHORIZED, 9800L));
        assertThat(rig.store.keySpaces()).doesNotContain("b", "c", "d");
    }

    @Test
    void aFailingPolicyAllowsNothing() {
        rig.policy = client -> {
            throw new IllegalStateException("a bug");
        };
        assertThat(rig.client("c").publish("t", "m", 1)).isEqualTo(0x87);
    }

    @Test
    void aReplyPrefixIsNoSideDoor() {
        rules.put("reader", Rules.NONE);
        rules.put("banned", Rules.builder().deny(Action.PUBLISH, "$reply/#").build());
        assertThat(rig.client("reader").publish(Packets.retained("$reply/x/1", "kept", 1)))
                .isEqualTo(0x87);
        assertThat(rig.client("banned").publish("$reply/x/1", "m", 1)).isEqualTo(0x87);
        rig.policy = null;
        assertThat(rig.client("spy").trySubscribe(1, 0, "$reply/#", "$reply/+/1", "$share/g/$reply/x"))
                .containsOnly(0x87);
    }
}
