package dev.nightjar.junit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.nightjar.Nightjar;
import dev.nightjar.api.Limit;
import dev.nightjar.api.Message;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.extension.RegisterExtension;

class NightjarExtensionTest {
    private static final List<Nightjar> SEEN = new ArrayList<>();

    @RegisterExtension
    static final NightjarExtension BROKERS = new NightjarExtension(builder -> builder.limit(Limit.PACKET_BYTES, 100));

    @BeforeEach
    void remember(Nightjar broker) {
        assertThat(SEEN).doesNotContain(broker);
        SEEN.add(broker);
    }

    @RepeatedTest(2)
    void eachTestHasItsOwnBrokerWithTheGivenSettings(Nightjar broker) {
        assertThat(SEEN).last().isSameAs(broker);
        assertThatThrownBy(() -> broker.publish(
                                Message.to("t").payload(new byte[100]).build())
                        .join())
                .hasMessageContaining("the limit is 100");
    }

    @AfterAll
    static void allAreClosed() {
        for (Nightjar broker : SEEN) {
            assertThatThrownBy(() -> broker.subscribe("t", message -> {})).hasMessage("the broker is closed");
        }
    }
}
