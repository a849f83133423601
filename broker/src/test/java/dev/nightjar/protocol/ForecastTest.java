package dev.nightjar.protocol;

import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.admin.QueueInfo;
import dev.nightjar.admin.StoreForecast;
import dev.nightjar.testing.FlakyStore;
import dev.nightjar.testing.Hello;
import dev.nightjar.testing.Logs;
import dev.nightjar.testing.Rig;
import dev.nightjar.testing.TestClient;
import org.assertj.core.api.InstanceOfAssertFactories;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag(Rig.SINGLE_NODE)
class ForecastTest {
    private final Rig rig = new Rig();

    @Test
    void aQueueThatOnlyGrowsIsNamedLongBeforeItFillsTheStore() {
        rig.store = new FlakyStore(100 << 20);
        rig.client(Hello.durable("forgotten").level(4)).subscribe("#", 1).disconnect();
        TestClient reader = rig.client(Hello.durable("reader")).subscribe("#", 1);
        TestClient publisher = rig.client("publisher");
        try (var logs = new Logs()) {
            for (int second = 0; second < 100; second++) {
                publisher.publish("t", "x".repeat(1000), 1);
                reader.receive();
                rig.passSeconds(1);
            }
            assertThat(logs.lines())
                    .filteredOn(line -> line.contains("will be full"))
                    .singleElement(InstanceOfAssertFactories.STRING)
                    .containsPattern("full in 2\\d hours")
                    .contains("client \"forgotten\"")
                    .doesNotContain("reader");
        }
        StoreForecast forecast = rig.inspect(view -> view.forecast(10));
        assertThat(forecast.queues()).map(QueueInfo::name).containsExactly("forgotten");
        assertThat(forecast.secondsUntilFull().orElseThrow()).isBetween(95_000L, 105_000L);

        rig.client(Hello.durable("forgotten").level(4)).receiveAll();
        assertThat(rig.inspect(view -> view.forecast(10)).secondsUntilFull()).isEmpty();
    }

    @Test
    void aQueueThatRefusesMessagesStaysNamedAfterARestart() {
        rig.store = new FlakyStore(1 << 20);
        rig.client(Hello.durable("forgotten").level(4)).subscribe("#", 1).disconnect();
        TestClient publisher = rig.client("publisher");
        while (publisher.publish("t", "x".repeat(10_000), 1) == 0) {
            rig.passSeconds(1);
        }
        rig.crash();
        StoreForecast forecast = rig.inspect(view -> view.forecast(10));
        assertThat(forecast.queues()).map(QueueInfo::name).containsExactly("forgotten");
        assertThat(forecast.secondsUntilRefusals()).hasValue(0);
    }
}
