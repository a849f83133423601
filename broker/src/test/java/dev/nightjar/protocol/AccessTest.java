package dev.nightjar.protocol;

import static dev.nightjar.testing.Packets.message;
import static dev.nightjar.testing.Packets.property;
import static dev.nightjar.testing.Packets.reasonCode;
import static dev.nightjar.testing.Packets.retained;
import static io.netty.handler.codec.mqtt.MqttMessageType.AUTH;
import static io.netty.handler.codec.mqtt.MqttMessageType.PUBACK;
import static io.netty.handler.codec.mqtt.MqttProperties.AUTHENTICATION_DATA;
import static io.netty.handler.codec.mqtt.MqttProperties.AUTHENTICATION_METHOD;
import static io.netty.handler.codec.mqtt.MqttProperties.REASON_STRING;
import static io.netty.handler.codec.mqtt.MqttProperties.REQUEST_PROBLEM_INFORMATION;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.api.Authenticator;
import dev.nightjar.api.Authorizer;
import dev.nightjar.api.Client;
import dev.nightjar.api.Discard;
import dev.nightjar.api.Login;
import dev.nightjar.api.Verdict;
import dev.nightjar.testing.Hello;
import dev.nightjar.testing.Logs;
import dev.nightjar.testing.Packets;
import dev.nightjar.testing.Rig;
import dev.nightjar.testing.TestClient;
import io.netty.handler.codec.mqtt.MqttMessage;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AccessTest {
    private final Rig rig = new Rig();
    private final Set<String> forbidden = new HashSet<>();

    @BeforeEach
    void setUp() {
        rig.authenticator = new Authenticator() {
            @Override
            public Verdict authenticate(Login login) {
                if (login.method() != null) {
                    String user = new String(login.data(), UTF_8);
                    return Verdict.challenge(
                            bytes("riddle"),
                            answer -> Arrays.equals(answer, bytes("solved"))
                                    ? Verdict.allowAs(user).withData(bytes("proof"))
                                    : Verdict.deny());
                }
                if (login.clientId().equals("crash")) {
                    throw new IllegalStateException("the directory is down");
                }
                return Arrays.equals(login.password(), bytes("wrong"))
                        ? Verdict.deny()
                        : login.username() == null ? Verdict.allowAnonymously() : Verdict.allowAs(login.username());
            }

            @Override
            public boolean supports(String method) {
                return method.equals("RIDDLE");
            }
        };
        rig.authorizer = new Authorizer() {
            @Override
            public boolean mayPublish(Client client, String topic) {
                assertThat(topic).isNotEqualTo("crash");
                return !forbidden.contains("publish " + topic);
            }

            @Override
            public boolean maySubscribe(Client client, String filter) {
                return !forbidden.contains("subscribe " + filter);
            }

            @Override
            public boolean mayReceive(Client client, String topic) {
                return !forbidden.contains("receive " + topic);
            }
        };
    }

    private static byte[] bytes(String text) {
        return text.getBytes(UTF_8);
    }

    @ParameterizedTest
    @CsvSource({"5, c, wrong, 135", "4, c, wrong, 5", "5, crash, right, 135", "3, c, right, 0"})
    void theAuthenticatorDecidesAndAnExceptionDenies(int level, String id, String password, int code) {
        try (var logs = new Logs()) {
            assertThat(rig.open().connect(Hello.of(id).level(level).user("ann", password)))
                    .isEqualTo(code);
            assertThat(logs.lines()).noneMatch(line -> line.contains(password));
        }
    }

    private TestClient challenged() {
        TestClient client = rig.open();
        client.send(Hello.of("c").authentication("RIDDLE", "ann").build());
        MqttMessage challenge = client.expect(AUTH);
        assertThat(reasonCode(challenge)).isEqualTo(0x18);
        assertThat(property(challenge, AUTHENTICATION_DATA)).isEqualTo(bytes("riddle"));
        return client;
    }

    private TestClient authenticated() {
        TestClient client = challenged();
        client.send(Packets.auth(0x18, "RIDDLE", "solved"));
        assertThat(client.expectConnack()).isZero();
        return client;
    }

    @Test
    void v5_4_12_0_5_anExchangeEndsInAConnackWithItsMethod() {
        MqttMessage connack = authenticated().connack();
        assertThat(property(connack, AUTHENTICATION_METHOD)).isEqualTo("RIDDLE");
        assertThat(property(connack, AUTHENTICATION_DATA)).isEqualTo(bytes("proof"));
    }

    @ParameterizedTest
    @CsvSource({"24, RIDDLE, guess, 135", "24, OTHER, solved, 140", "25, RIDDLE, solved, 130"})
    void v5_4_12_0_3_4_aWrongAnswerIsRefused(int reason, String method, String data, int code) {
        TestClient client = challenged();
        client.send(Packets.auth(reason, method, data));
        assertThat(client.expectConnack()).isEqualTo(code);
        client.expectClosed();
    }

    @Test
    void v5_3_1_2_30_nothingButAuthMayComeDuringTheExchangeWhichHasATimeLimit() {
        TestClient hasty = challenged();
        hasty.send(MqttMessage.PINGREQ);
        assertThat(hasty.expectConnack()).isEqualTo(0x82);
        TestClient tardy = challenged();
        rig.passSeconds(10);
        assertThat(tardy.expectConnack()).isEqualTo(0x87);
    }

    @Test
    void v5_4_12_0_1_anUnknownMethodIsRefused() {
        assertThat(rig.open().connect(Hello.of("c").authentication("OTHER", "")))
                .isEqualTo(0x8C);
    }

    @ParameterizedTest
    @CsvSource({"ann, solved, true", "ann, guess, false", "bob, solved, false"})
    void v5_4_12_1_reauthenticationMustProveTheSameIdentityWhileTrafficGoesOn(
            String user, String answer, boolean stays) {
        TestClient client = authenticated();
        client.send(Packets.auth(0x19, "RIDDLE", user));
        assertThat(reasonCode(client.expect(AUTH))).isEqualTo(0x18);
        client.ping();
        client.send(Packets.auth(0x18, "RIDDLE", answer));
        assertThat(stays ? reasonCode(client.expect(AUTH)) : client.expectDisconnect())
                .isEqualTo(stays ? 0 : 0x87);
    }

    @Test
    void aSessionBelongsToTheIdentityThatMadeIt() {
        TestClient ann = rig.client(Hello.durable("c").user("ann", "x")).subscribe("t", 1);
        assertThat(rig.open().connect(Hello.durable("c").user("bob", "x"))).isEqualTo(0x87);
        ann.disconnect();
        assertThat(rig.open().connect(Hello.of("c"))).isEqualTo(0x87);
        assertThat(rig.client(Hello.durable("c").user("ann", "x")).sessionPresent())
                .isTrue();
    }

    @Test
    void forbiddenPublishesAndWillsReachNobody() {
        forbidden.add("publish t");
        TestClient subscriber = rig.client("subscriber").subscribe("#", 2);
        TestClient client = rig.client("c");
        client.send(Packets.publish(retained("t", "m", 1), 1, false));
        MqttMessage refusal = client.expect(PUBACK);
        assertThat(reasonCode(refusal)).isEqualTo(0x87);
        assertThat(property(refusal, REASON_STRING)).asString().contains("may not publish");
        assertThat(client.publish("crash", "m", 2)).isEqualTo(0x87);
        assertThat(rig.client(Hello.of("old").level(4)).publish("t", "m", 1)).isZero();
        assertThat(rig.open().connect(Hello.of("w").will(message("t", "m", 0), 0)))
                .isEqualTo(0x87);
        subscriber.expectNothing();
        assertThat(rig.discards("c")).isEqualTo(Map.of(Discard.NOT_AUTHORIZED, 2L));
    }

    @Test
    void v5_3_1_2_29_reasonStringsAreLeftOutWhenUnwanted() {
        forbidden.add("publish t");
        TestClient client = rig.client(Hello.of("c").with(REQUEST_PROBLEM_INFORMATION, 0));
        client.send(Packets.publish(message("t", "m", 1), 1, false));
        assertThat(property(client.expect(PUBACK), REASON_STRING)).isNull();
    }

    @Test
    void aShareNameDoesNotHideAForbiddenFilter() {
        forbidden.add("subscribe t");
        assertThat(rig.client("c").trySubscribe(1, 0, "$share/g/t", "u", "t")).containsExactly(0x87, 1, 0x87);
        assertThat(rig.client(Hello.of("old").level(4)).trySubscribe(1, 0, "t")).containsExactly(0x80);
    }

    @Test
    void everyDeliveryIsCheckedAgainstTheCurrentRules() {
        TestClient publisher = rig.client("publisher");
        TestClient first = rig.client(Hello.durable("c")).subscribe("#", 1);
        publisher.publish("secret", "resent", 1);
        first.close();
        publisher.publish(retained("secret", "queued and retained", 1));
        forbidden.add("receive secret");

        TestClient second = rig.client(Hello.durable("c")).subscribe("+", 1);
        publisher.publish("secret", "live", 0);
        publisher.publish("open", "allowed", 1);

        assertThat(second.receiveTexts()).containsExactly("allowed");
        assertThat(rig.discards("c")).isEqualTo(Map.of(Discard.NOT_AUTHORIZED, 4L));
    }
}
