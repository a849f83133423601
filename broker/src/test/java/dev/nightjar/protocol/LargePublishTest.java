package dev.nightjar.protocol;

import static dev.nightjar.testing.Packets.message;
import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.testing.Hello;
import dev.nightjar.testing.Rig;
import dev.nightjar.testing.TestClient;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class LargePublishTest {
    private final Rig rig = new Rig();

    @Test
    void aSmallMessageWaitsBehindAtMostOneOfTheLargeMessagesThatAreInLine() {
        rig.loopCount = 1;
        rig.heapBytes = 128 << 20;
        List<TestClient> senders =
                IntStream.range(0, 4).mapToObj(i -> rig.client("sender" + i)).toList();
        TestClient bystander = rig.client("bystander");
        rig.client(Hello.durable("away")).subscribe("#", 1).disconnect();

        rig.logIsSlow = true;
        senders.forEach(sender -> sender.pipeline(1, _ -> message("large", "x".repeat(5 << 20), 1)));
        bystander.pipeline(1, _ -> message("small", "", 1));
        rig.logIsSlow = false;
        rig.settle();

        TestClient away = rig.client(Hello.durable("away"));
        assertThat(Stream.generate(away::receive)
                        .limit(2)
                        .map(delivery -> delivery.message().topic()))
                .contains("small");
    }
}
