package dev.nightjar.protocol;

import static dev.nightjar.testing.Packets.retained;
import static io.netty.handler.codec.mqtt.MqttMessageType.PUBACK;
import static io.netty.handler.codec.mqtt.MqttMessageType.SUBACK;
import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.testing.Hello;
import dev.nightjar.testing.Logs;
import dev.nightjar.testing.Packets;
import dev.nightjar.testing.Rig;
import dev.nightjar.testing.TestClient;
import io.netty.handler.codec.mqtt.MqttSubAckMessage;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Objects;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvFileSource;

class BadPacketsTest {
    private final Rig rig = new Rig();

    @ParameterizedTest(name = "{0}: {1}")
    @CsvFileSource(resources = "/bad-packets.txt", delimiter = '|', quoteCharacter = '`')
    void endsThatOneConnectionWithItsCodeAndOneLogLine(String when, String hex, String code, String logged) {
        TestClient bystander = rig.client("bystander").subscribe("#", 0);
        boolean first = when.equals("first");
        TestClient client = first ? rig.open() : rig.client(Hello.of("culprit").level(Integer.parseInt(when)));
        try (var logs = new Logs()) {
            client.send(bytes(hex));

            byte[] answer = Objects.requireNonNullElse(client.link().read(true), new byte[0]);
            if (code.equals("-")) {
                assertThat(answer).isEmpty();
            } else {
                int bodyAt = answer[1] < 0 ? 3 : 2;
                assertThat(answer[0] & 0xFF).isEqualTo(first ? 0x20 : 0xE0);
                assertThat(answer[bodyAt + (first ? 1 : 0)] & 0xFF).isEqualTo(Integer.parseInt(code, 16));
            }
            client.expectClosed();
            assertThat(logs.lines()).singleElement().asString().contains(logged, first ? "rig" : "\"culprit\"");
        }
        bystander.ping();
        bystander.expectNothing();
    }

    private static byte[] bytes(String hex) {
        String[] parts = hex.replace(" ", "").split("L", -1);
        return HexFormat.of()
                .parseHex(parts.length == 1 ? parts[0] : parts[0] + "%02x".formatted(parts[1].length() / 2) + parts[1]);
    }

    @Test
    void packetsBeforeABadOneAreStillHandled() {
        TestClient subscriber = rig.client("subscriber").subscribe("t", 1);
        TestClient client = rig.open();
        byte[] good = client.encode(Hello.of("c").build(), Packets.publish(retained("t", "kept", 1), 1, false));
        byte[] all = Arrays.copyOf(good, good.length + 5);
        Arrays.fill(all, good.length, all.length, (byte) 0xFF);

        client.send(all);

        assertThat(client.expectConnack()).isZero();
        assertThat(client.expectAck(PUBACK, 1)).isZero();
        assertThat(client.expectDisconnect()).isEqualTo(0x81);
        assertThat(subscriber.receiveTexts()).containsExactly("kept");
    }

    @Test
    void aClientsTextCannotForgeALogLine() {
        try (var logs = new Logs()) {
            rig.client("a\nERROR \u001b[31m\"b").send(bytes("0000"));
            assertThat(logs.lines()).singleElement().asString().contains("\"a\\u000AERROR \\u001B[31m\\\"b\"");
        }
    }

    @Test
    void anAckOfTheWrongKindIsAProtocolError() {
        TestClient client = rig.client("c").subscribe("t", 2);
        client.publish("t", "m", 2);
        client.ack(PUBACK, client.expectPublish().packetId());
        assertThat(client.expectDisconnect()).isEqualTo(0x82);
    }

    @Test
    void v3_1_allowsDupOnARepeatedSubscribe() {
        TestClient client = rig.client(Hello.of("c").level(3));
        client.send(bytes("8a L 0001 0001 61 01"));
        assertThat(((MqttSubAckMessage) client.expect(SUBACK)).payload().reasonCodes())
                .containsExactly(1);
    }
}
