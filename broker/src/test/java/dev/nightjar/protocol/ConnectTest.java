package dev.nightjar.protocol;

import static dev.nightjar.testing.Packets.message;
import static dev.nightjar.testing.Packets.property;
import static dev.nightjar.testing.Packets.retained;
import static io.netty.handler.codec.mqtt.MqttMessageType.SUBACK;
import static io.netty.handler.codec.mqtt.MqttProperties.ASSIGNED_CLIENT_IDENTIFIER;
import static io.netty.handler.codec.mqtt.MqttProperties.MAXIMUM_PACKET_SIZE;
import static io.netty.handler.codec.mqtt.MqttProperties.RECEIVE_MAXIMUM;
import static io.netty.handler.codec.mqtt.MqttProperties.REQUEST_RESPONSE_INFORMATION;
import static io.netty.handler.codec.mqtt.MqttProperties.RESPONSE_INFORMATION;
import static io.netty.handler.codec.mqtt.MqttProperties.TOPIC_ALIAS_MAXIMUM;
import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.api.Limit;
import dev.nightjar.api.Verdict;
import dev.nightjar.testing.Hello;
import dev.nightjar.testing.Packets;
import dev.nightjar.testing.Rig;
import dev.nightjar.testing.TestClient;
import io.netty.handler.codec.mqtt.MqttMessage;
import java.util.HexFormat;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ConnectTest {
    private final Rig rig = new Rig();

    @Test
    void connackStatesOnlyWhatDiffersFromTheDefaults() {
        assertThat(rig.client("c").connack().variableHeader().properties().listAll())
                .extracting(property -> property.propertyId() + "=" + property.value())
                .containsExactlyInAnyOrder(
                        RECEIVE_MAXIMUM + "=1024", MAXIMUM_PACKET_SIZE + "=16777216", TOPIC_ALIAS_MAXIMUM + "=1024");
    }

    @ParameterizedTest
    @ValueSource(ints = {5, 7, 8, 13, 16, 30})
    void v5_3_1_2_24_connackFitsTheClientsMaximumPacketSize(int limit) {
        TestClient client = rig.open();
        client.send(Hello.of("c")
                .maximumPacketSize(limit)
                .with(REQUEST_RESPONSE_INFORMATION, 1)
                .build());
        byte[] connack = client.link().read(true);
        assertThat(connack.length).isLessThanOrEqualTo(limit);
        assertThat(connack[3]).isZero();
    }

    @Test
    void v5_3_2_2_16_anEmptyClientIdIsAssignedAUniqueOne() {
        Object first = property(rig.client(Hello.durable("")).connack(), ASSIGNED_CLIENT_IDENTIFIER);
        assertThat(first)
                .asString()
                .hasSize(23)
                .isNotEqualTo(property(rig.client("").connack(), ASSIGNED_CLIENT_IDENTIFIER));
        assertThat(rig.client(Hello.durable((String) first)).sessionPresent()).isTrue();
    }

    @Test
    void v4_3_1_3_6_cleanClientsWithEmptyIdsDoNotTakeEachOtherOver() {
        TestClient first = rig.client(Hello.of("").level(4));
        rig.client(Hello.of("").level(4).user("anyone", "anything"));
        first.ping();
    }

    @Test
    void v5_3_1_2_28_responseInformationIsGivenOnlyWhenAskedFor() {
        assertThat(property(rig.client("c").connack(), RESPONSE_INFORMATION)).isNull();
        assertThat(property(
                        rig.client(Hello.of("a/+ #").with(REQUEST_RESPONSE_INFORMATION, 1))
                                .connack(),
                        RESPONSE_INFORMATION))
                .isEqualTo("$reply/a%2F%2B%20%23");
    }

    @Test
    void aConnectionThatNeverSendsAWholeConnectIsClosed() {
        TestClient silent = rig.open();
        TestClient dripping = rig.open();
        rig.passMillis(9999);
        dripping.send(new byte[] {0x10, 0x20, 0});
        silent.expectNothing();
        rig.passMillis(1);
        silent.expectClosed();
        dripping.expectClosed();
    }

    @Test
    void v5_3_1_2_22_aSilentClientIsClosedAfterOneAndAHalfIntervals() {
        TestClient client = rig.client(Hello.of("c").keepAlive(10));
        rig.passSeconds(14);
        client.publish("any/packet", "resets it", 0);
        rig.passMillis(14_999);
        client.expectNothing();
        rig.passMillis(1);
        assertThat(client.expectDisconnect()).isEqualTo(0x8D);
    }

    @Test
    void keepAliveZeroNeverExpires() {
        TestClient client = rig.client("c");
        rig.passSeconds(1_000_000);
        client.ping();
    }

    @Test
    void v5_3_1_4_6_packetsBehindConnectAreHandledInOrderAndBeforeTheClose() {
        TestClient subscriber = rig.client("subscriber").subscribe("t", 1);
        rig.stepping = true;
        TestClient client = rig.open();
        client.send(
                Hello.of("c").will(message("t", "will", 0), 0).build(),
                Packets.publish(retained("t", "1", 0), 0, false),
                Packets.publish(message("t", "2", 0), 0, false),
                MqttMessage.DISCONNECT);
        client.close();
        rig.settle();
        assertThat(subscriber.receiveTexts()).containsExactly("1", "2");
    }

    @Test
    void v5_3_1_4_6_packetsBehindARefusedConnectAreNotHandled() {
        rig.authenticator = login -> login.clientId().equals("c") ? Verdict.deny() : Verdict.allowAnonymously();
        TestClient subscriber = rig.client("subscriber").subscribe("t", 1);
        TestClient client = rig.open();
        client.send(Hello.of("c").build(), Packets.publish(message("t", "m", 0), 0, false));
        assertThat(client.expectConnack()).isEqualTo(0x87);
        client.expectClosed();
        subscriber.expectNothing();
    }

    @Test
    void packetsMayArriveOneByteAtATime() {
        TestClient client = rig.open();
        String payload = "x".repeat(20_000);
        for (byte each : client.encode(
                Hello.of("c").build(),
                Packets.subscribe(1, 0, 0, "t"),
                Packets.publish(message("t", payload, 0), 0, false))) {
            client.send(new byte[] {each});
        }
        assertThat(client.expectConnack()).isZero();
        client.expect(SUBACK);
        assertThat(client.receiveTexts()).containsExactly(payload);
        assertThat(rig.heldBytes()).isZero();
    }

    @Test
    void aDeclaredLengthAllocatesNothing() {
        rig.client("c").send(HexFormat.of().parseHex("30f0ffff07000174"));
        assertThat(rig.heldBytes()).isLessThanOrEqualTo(256);
    }

    @Test
    @Tag(Rig.SINGLE_NODE)
    void connectionsPastTheLimitAreRefusedUntilOneLeaves() {
        rig.limits.put(Limit.CONNECTIONS, 2L);
        TestClient first = rig.client("a");
        rig.client("b");
        assertThat(rig.open().connect(Hello.of("c"))).isEqualTo(0x97);
        assertThat(rig.open().connect(Hello.of("c").level(4))).isEqualTo(3);
        first.disconnect();
        assertThat(rig.open().connect(Hello.of("c"))).isZero();
    }

    @Test
    void shutdownTellsClients() {
        TestClient client = rig.client("c");
        TestClient old = rig.client(Hello.of("old").level(4));
        rig.shutDown();
        assertThat(client.expectDisconnect()).isEqualTo(0x8B);
        old.expectClosed();
    }
}
