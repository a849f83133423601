package dev.nightjar.protocol;

import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.api.Limit;
import dev.nightjar.testing.Hello;
import dev.nightjar.testing.Packets;
import dev.nightjar.testing.Rig;
import dev.nightjar.testing.TestClient;
import java.util.Collections;
import java.util.HexFormat;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Limits at their last allowed value, and one past it. */
class LimitsTest {
    private final Rig rig = new Rig();

    @Test
    void packetBytes() {
        TestClient client = rig.client("c");
        int framing = 1 + 4 + 3 + 2 + 1;
        assertThat(client.publish("t", "x".repeat((16 << 20) - framing), 1)).isEqualTo(0x10);
        client.pipeline(1, i -> Packets.message("t", "x".repeat((16 << 20) - framing + 1), 1));
        assertThat(client.expectDisconnect()).isEqualTo(0x95);
    }

    @Test
    void topicAliases() {
        TestClient client = rig.client("c");
        client.send(HexFormat.of().parseHex("300700017403230400"));
        client.ping();
        client.send(HexFormat.of().parseHex("300700017403230401"));
        assertThat(client.expectDisconnect()).isEqualTo(0x94);
    }

    @Test
    void receiveMaximum() {
        rig.client("subscriber").subscribe("t", 0);
        TestClient client = rig.client("c");
        client.pipeline(1024, i -> Packets.message("t", "", 2));
        assertThat(client.poll()).hasSize(1024).allMatch(packet -> Packets.reasonCode(packet) == 0);
        client.pipeline(1, i -> Packets.message("t", "", 2));
        assertThat(client.expectDisconnect()).isEqualTo(0x93);
    }

    @Test
    void subscriptionsPerClient() {
        rig.limits.put(Limit.SUBSCRIPTIONS_PER_CLIENT, 2L);
        TestClient client = rig.client("c");
        assertThat(client.trySubscribe(0, 0, "a", "b", "c")).containsExactly(0, 0, 0x97);
        assertThat(client.trySubscribe(1, 0, "a")).containsExactly(1);
        client.unsubscribe("b");
        assertThat(client.trySubscribe(0, 0, "c")).containsExactly(0);
    }

    @Test
    void filtersInOnePacket() {
        rig.heapBytes = 64 << 20;
        TestClient client = rig.client("c");
        IntFunction<String[]> repeats = count -> Collections.nCopies(count, "t").toArray(String[]::new);
        assertThat(client.trySubscribe(0, 0, repeats.apply(65_536)))
                .hasSize(65_536)
                .containsOnly(0);
        client.send(Packets.subscribe(client.nextPacketId(), 0, 0, repeats.apply(65_537)));
        assertThat(client.expectDisconnect()).isEqualTo(0x97);
    }

    @Test
    @Tag(Rig.SINGLE_NODE)
    void durableSessions() {
        rig.heapBytes = 4 << 20;
        rig.crash();
        IntStream.range(0, 4096).forEach(i -> rig.client(Hello.durable("c" + i)).disconnect());
        assertThat(rig.open().connect(Hello.durable("another"))).isEqualTo(0x97);
        assertThat(rig.open().connect(Hello.durable("c0"))).isZero();
    }

    @Test
    void connectTimeout() {
        TestClient prompt = rig.open();
        TestClient late = rig.open();
        rig.passMillis(9900);
        assertThat(prompt.connect(Hello.of("c"))).isZero();
        rig.passMillis(200);
        late.expectClosed();
        prompt.ping();
    }
}
