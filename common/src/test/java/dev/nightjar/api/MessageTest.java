package dev.nightjar.api;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class MessageTest {
    private static Message.Builder full() {
        return Message.to("t")
                .payload("p")
                .expiry(Duration.ofSeconds(1))
                .contentType("c")
                .responseTopic("r")
                .correlationData(new byte[] {1})
                .userProperty("n", "v");
    }

    @Test
    void messagesWithTheSamePartsAreEqual() {
        assertThat(full().build()).isEqualTo(full().build()).hasSameHashCodeAs(full().build());
    }

    @Test
    void everyPartCounts() {
        assertThat(Stream.of(
                                full().topic("u"),
                                full().payload("q"),
                                full().qos(0),
                                full().retain(true),
                                full().utf8(true),
                                full().expiry(Duration.ofSeconds(2)),
                                full().contentType("d"),
                                full().responseTopic("s"),
                                full().correlationData(new byte[] {2}),
                                full().userProperty("n", "v"))
                        .map(Message.Builder::build))
                .doesNotContain(full().build());
    }
}
