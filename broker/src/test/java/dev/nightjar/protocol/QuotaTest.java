package dev.nightjar.protocol;

import static dev.nightjar.testing.Packets.message;
import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.api.Limit;
import dev.nightjar.api.Quota;
import dev.nightjar.internal.connection.Quotas;
import dev.nightjar.testing.Hello;
import dev.nightjar.testing.Rig;
import dev.nightjar.testing.TestClient;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class QuotaTest {
    private final Rig rig = new Rig();

    @ParameterizedTest
    @EnumSource(names = {"CONNECTIONS", "CONNECTIONS_PER_ADDRESS"})
    void connectionsAreRefusedUntilOneLeaves(Quota quota) {
        rig.quotas = new Quotas(Map.of(quota, 1L));
        TestClient first = rig.client("a");
        assertThat(rig.open().connect(Hello.of("b"))).isEqualTo(0x97);
        first.disconnect();
        assertThat(rig.open().connect(Hello.of("b"))).isZero();
    }

    @ParameterizedTest
    @EnumSource(names = {"CONNECT_RATE", "CONNECT_RATE_PER_ADDRESS"})
    void connectsPastTheRateAreRefused(Quota quota) {
        rig.quotas = new Quotas(Map.of(quota, 2L));
        assertThat(Stream.generate(() -> rig.open().connect(Hello.of(""))).limit(3))
                .containsExactly(0, 0, 0x9F);
        rig.passMillis(500);
        assertThat(Stream.generate(() -> rig.open().connect(Hello.of(""))).limit(2))
                .containsExactly(0, 0x9F);
    }

    @ParameterizedTest
    @CsvSource({"PUBLISH_RATE, 300", "PUBLISH_RATE_PER_CLIENT, 600"})
    void publishersPastTheRateAreSlowedAndLoseNothing(Quota quota, int inTwoSeconds) {
        rig.quotas = new Quotas(Map.of(quota, 100L));
        TestClient subscriber = rig.client("subscriber").subscribe("t", 0);
        List.of("a", "b").forEach(id -> rig.client(id).pipeline(500, i -> message("t", "m", 0)));
        IntStream.range(0, 40).forEach(i -> rig.passMillis(50));
        int early = subscriber.receiveAll().size();
        assertThat(early).isBetween(inTwoSeconds - 5, inTwoSeconds + 5);
        IntStream.range(0, 200).forEach(i -> rig.passMillis(50));
        assertThat(subscriber.receiveAll()).hasSize(1000 - early);
    }

    @Test
    void socketsThatSendNothingCountForTheirAddress() {
        rig.quotas = new Quotas(Map.of(Quota.CONNECTIONS_PER_ADDRESS, 5L));
        List<TestClient> silent = Stream.generate(rig::open).limit(50).toList();
        rig.passSeconds(1);
        silent.forEach(TestClient::poll);
        assertThat(silent).filteredOn(client -> !client.hasEnded()).hasSize(5);
        assertThat(rig.open().connect(Hello.of("late"))).isEqualTo(0x97);
        TestClient waiting = rig.open();
        silent.get(0).close();
        assertThat(waiting.connect(Hello.of("waiting"))).isZero();
        rig.passSeconds(2);
        waiting.ping();
    }

    @Test
    void socketsThatSendNothingLockNobodyOutOfTheBroker() {
        rig.limits.put(Limit.CONNECTIONS, 2L);
        IntStream.range(0, 50).forEach(i -> rig.open());
        assertThat(rig.open().connect(Hello.of("c"))).isZero();
    }
}
