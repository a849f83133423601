package dev.nightjar.fuzz;

import static io.netty.handler.codec.mqtt.MqttMessageType.PUBREC;
import static io.netty.handler.codec.mqtt.MqttMessageType.PUBREL;
import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.junit.FuzzTest;
import dev.nightjar.api.Message;
import dev.nightjar.testing.Hello;
import dev.nightjar.testing.Logs;
import dev.nightjar.testing.Packets;
import dev.nightjar.testing.Rig;
import dev.nightjar.testing.TestClient;
import io.netty.handler.codec.mqtt.MqttMessage;
import java.time.Duration;
import java.util.Arrays;
import java.util.stream.Stream;
import org.junit.jupiter.params.provider.MethodSource;

class WireFuzzTest {
    static Stream<byte[]> conversations() {
        TestClient codec = new Rig().open();
        Message message = Message.to("a/b")
                .payload("x")
                .qos(2)
                .retain(true)
                .expiry(Duration.ofSeconds(5))
                .responseTopic("r")
                .correlationData(new byte[1])
                .userProperty("k", "v")
                .build();
        return Stream.of(
                        Hello.of("a"),
                        Hello.durable("a").will(message, 1),
                        Hello.of("a").level(4),
                        Hello.durable("a").level(3))
                .map(hello -> codec.encode(
                        hello.build(),
                        Packets.subscribe(1, 2, 0, "a/+", "$share/g/#"),
                        Packets.publish(message, 2, false),
                        Packets.ack(PUBREL, 2, 0),
                        Packets.ack(PUBREC, 1, 0),
                        MqttMessage.PINGREQ,
                        MqttMessage.DISCONNECT));
    }

    /** Whatever one client sends, twice over, the broker does not fail, others get only valid packets, and memory comes back. */
    @MethodSource("conversations")
    @FuzzTest(maxDuration = "60s")
    void anyBytesHarmOnlyTheirSender(byte[] bytes) {
        try (var logs = new Logs()) {
            var rig = new Rig();
            TestClient bystander = rig.client(Hello.durable("an id that no fuzzer finds " + Arrays.hashCode(bytes)))
                    .subscribe("#", 2);
            for (int cut : new int[] {0, bytes.length / 2}) {
                TestClient sender = rig.open();
                sender.send(Arrays.copyOf(bytes, cut));
                sender.send(Arrays.copyOfRange(bytes, cut, bytes.length));
                sender.close();
            }
            rig.passSeconds(10);
            bystander.receiveAll();
            bystander.ping();
            bystander.close();
            rig.crash();
            assertThat(logs.lines())
                    .noneMatch(line -> line.contains("unexpectedly")
                            || line.contains("Unexpected failure")
                            || line.contains("can be committed"));
        }
    }
}
