package dev.nightjar.protocol;

import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.api.Discard;
import dev.nightjar.api.Message;
import dev.nightjar.testing.Hello;
import dev.nightjar.testing.Packets;
import dev.nightjar.testing.Rig;
import dev.nightjar.testing.TestClient;
import io.netty.handler.codec.mqtt.MqttMessageType;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class InterceptorTest {
    private final Rig rig = new Rig();

    @Test
    void aChangedMessageGoesToTheSubscribersOfItsNewTopicAndIsRetainedThere() {
        rig.interceptor = (client, message) -> Optional.of(message.toBuilder()
                .topic("by/" + client.id())
                .payload(message.text() + "!")
                .userProperty("seen", "yes")
                .build());
        TestClient before = rig.client("before").subscribe("t", 2);
        rig.client(Hello.durable("after")).subscribe("by/#", 2).disconnect();
        assertThat(rig.client("p").publish(Packets.retained("t", "m", 2))).isZero();
        before.expectNothing();
        Message changed = Message.to("by/p")
                .payload("m!")
                .qos(2)
                .userProperty("seen", "yes")
                .build();
        assertThat(rig.client(Hello.durable("after")).receive().message()).isEqualTo(changed);
        assertThat(rig.client("late").subscribe("#", 2).receive().message())
                .isEqualTo(changed.toBuilder().retain(true).build());
    }

    @Test
    void aDroppedMessageIsCountedAndItsRepeatIsNotInterceptedAgain() {
        var asked = new AtomicInteger();
        rig.interceptor = (client, message) -> {
            asked.incrementAndGet();
            return Optional.empty();
        };
        TestClient subscriber = rig.client("s").subscribe("t", 2);
        TestClient publisher = rig.client("p");
        publisher.send(Packets.publish(Packets.message("t", "m", 2), 7, false));
        assertThat(publisher.expectAck(MqttMessageType.PUBREC, 7)).isEqualTo(0x10);
        publisher.send(Packets.publish(Packets.message("t", "m", 2), 7, true));
        publisher.expectAck(MqttMessageType.PUBREC, 7);
        subscriber.expectNothing();
        assertThat(asked).hasValue(1);
        assertThat(rig.discards("p")).isEqualTo(Map.of(Discard.INTERCEPTED, 1L));
    }

    @ParameterizedTest
    @ValueSource(strings = {"throw", "qos", "wildcard", "reserved"})
    void aFailureIsNeverAcknowledgedAsSuccess(String mistake) {
        rig.interceptor = (client, message) -> Optional.of(
                switch (message.text()) {
                    case "throw" -> throw new IllegalStateException("on purpose");
                    case "qos" -> message.toBuilder().qos(0).build();
                    case "wildcard" -> message.toBuilder().topic("t/#").build();
                    case "reserved" ->
                        message.toBuilder().topic("$SYS/broker/clients/events").build();
                    default -> message;
                });
        TestClient subscriber = rig.client("s").subscribe("#", 1);
        TestClient publisher = rig.client("p");
        assertThat(publisher.publish("t", mistake, 1)).isEqualTo(0x83);
        TestClient old = rig.client(Hello.of("old").level(4));
        old.send(Packets.publish(Packets.message("t", mistake, 1), 1, false));
        old.expectClosed();
        assertThat(publisher.publish("t", "fine", 1)).isZero();
        assertThat(subscriber.receiveTexts()).containsExactly("fine");
    }

    @Test
    void aMessageThatHadToWaitIsInterceptedOnceAndKeepsItsProperties() {
        rig.heapBytes = 8 << 20;
        var seen = new ArrayList<Message>();
        rig.interceptor = (client, message) -> {
            seen.add(message);
            return Optional.of(message);
        };
        TestClient publisher = rig.client("p");
        List<Message> sent = IntStream.range(0, 40)
                .mapToObj(i -> Message.to("t/" + i)
                        .payload(new byte[20_000])
                        .qos(0)
                        .retain(true)
                        .userProperty("n", "" + i)
                        .expiry(Duration.ofSeconds(60))
                        .contentType("x")
                        .build())
                .toList();
        rig.logIsSlow = true;
        sent.forEach(message -> publisher.send(Packets.publish(message, 0, false)));
        assertThat(seen).hasSizeLessThan(sent.size());
        rig.logIsSlow = false;
        rig.settle();
        assertThat(seen).isEqualTo(sent);
    }
}
