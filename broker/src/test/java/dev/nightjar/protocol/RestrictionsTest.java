package dev.nightjar.protocol;

import static dev.nightjar.testing.Packets.message;
import static dev.nightjar.testing.Packets.retained;
import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.internal.connection.Restrictions;
import dev.nightjar.testing.Hello;
import dev.nightjar.testing.Packets;
import dev.nightjar.testing.Rig;
import dev.nightjar.testing.TestClient;
import io.netty.handler.codec.mqtt.MqttMessageType;
import io.netty.handler.codec.mqtt.MqttProperties;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class RestrictionsTest {
    private final Rig rig = new Rig();

    @BeforeEach
    void restrict() {
        rig.restrictions = new Restrictions(1, false, false, 4, 30);
    }

    private static Hello hello(String id) {
        return Hello.of(id).keepAlive(30);
    }

    @Test
    void v5_3_2_2_9_theConnackNamesWhatIsWithheld() {
        MqttProperties told =
                rig.client(Hello.of("c")).connack().variableHeader().properties();
        assertThat(Stream.of(
                                MqttProperties.MAXIMUM_QOS,
                                MqttProperties.RETAIN_AVAILABLE,
                                MqttProperties.SERVER_KEEP_ALIVE)
                        .<Object>map(id -> told.getProperty(id).value()))
                .containsExactly(1, 0, 30);
    }

    @Test
    void aConnectThatAsksForMoreIsRefused() {
        assertThat(Stream.of(
                                hello(""),
                                hello("c").will(message("t", "", 2), 0),
                                hello("c").will(retained("t", "", 1), 0),
                                hello("c").will(message("t", "12345", 1), 0),
                                Hello.of("c").level(4).keepAlive(31),
                                hello("c").level(4).will(message("t", "1234", 1), 0))
                        .map(hello -> rig.open().connect(hello)))
                .containsExactly(0x85, 0x9B, 0x9A, 0x95, 2, 0);
    }

    @Test
    void theLongestKeepAliveAppliesToAClientThatAskedForNone() {
        TestClient client = rig.client(Hello.of("c"));
        rig.passSeconds(45);
        assertThat(client.expectDisconnect()).isEqualTo(0x8D);
    }

    @Test
    void aPublishThatAsksForMoreIsRefused() {
        TestClient client = rig.client(hello("c"));
        assertThat(client.trySubscribe(2, 0, "t")).containsExactly(1);
        assertThat(List.of(client.publish("t", "12345", 1), client.publish("t", "1234", 1)))
                .containsExactly(0x83, 0);
        assertThat(client.receiveTexts()).containsExactly("1234");
        client.pipeline(1, i -> message("t", "", 2));
        assertThat(client.expectDisconnect()).isEqualTo(0x9B);
        TestClient retaining = rig.client(hello("r"));
        retaining.pipeline(1, i -> retained("t", "", 0));
        assertThat(retaining.expectDisconnect()).isEqualTo(0x9A);
        TestClient old = rig.client(hello("old").level(4));
        old.pipeline(1, i -> message("t", "12345", 1));
        old.expectClosed();
    }

    @Test
    void aRepeatOfAnAcceptedMessageIsNotRefusedByALowerLimit() {
        rig.restrictions = Restrictions.NONE;
        TestClient subscriber = rig.client("s").subscribe("t", 0);
        Hello hello = Hello.of("p").resume().expiry(60);
        TestClient first = rig.client(hello);
        first.send(Packets.publish(Packets.message("t", "too long", 2), 7, false));
        first.expectAck(MqttMessageType.PUBREC, 7);
        first.disconnect();
        rig.restrictions = new Restrictions(2, true, true, 4, 0);
        TestClient second = rig.client(hello);
        second.send(Packets.publish(Packets.message("t", "too long", 2), 7, true));
        assertThat(second.expectAck(MqttMessageType.PUBREC, 7)).isZero();
        assertThat(subscriber.receiveTexts()).containsExactly("too long");
    }
}
