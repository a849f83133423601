package dev.nightjar;

import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.admin.Fate;
import dev.nightjar.admin.Trace;
import dev.nightjar.admin.TraceEvent;
import dev.nightjar.testing.Eventually;
import dev.nightjar.testing.Hello;
import dev.nightjar.testing.Packets;
import dev.nightjar.testing.TestClient;
import java.time.Duration;
import java.util.List;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

class TraceIdentityTest {
    @Test
    void equalMessagesAreToldApartThroughQueuesAndWillsKeepOneId() throws Exception {
        try (var broker = Nightjar.builder().port(0).inMemory().start();
                var publisher =
                        TestClient.connect(broker.port(), Hello.of("p").will(Packets.message("t", "ON", 1), 0))) {
            Trace trace = broker.admin().trace("t", null, Duration.ofMinutes(1), 100);
            publisher.publish("t", "ON", 1);
            TestClient.connect(broker.port(), Hello.durable("s"))
                    .subscribe("t", 1)
                    .disconnect();
            publisher.publish("t", "ON", 0);
            publisher.publish("t", "ON", 1);
            publisher.close();
            Eventually.holds(() -> assertThat(broker.admin().queue("s")).hasSize(2));
            try (var subscriber = TestClient.connect(broker.port(), Hello.durable("s"))) {
                subscriber.receive();
                subscriber.receive();
                List<Fate> queued = List.of(Fate.PUBLISHED, Fate.QUEUED, Fate.DELIVERED, Fate.ACKNOWLEDGED);
                Eventually.holds(() -> assertThat(trace.events(0, 100).stream()
                                .collect(Collectors.groupingBy(
                                        TraceEvent::fingerprint,
                                        TreeMap::new,
                                        Collectors.mapping(TraceEvent::fate, Collectors.toList())))
                                .values())
                        .containsExactly(
                                List.of(Fate.PUBLISHED, Fate.NO_SUBSCRIBER),
                                List.of(Fate.PUBLISHED, Fate.OFFLINE),
                                queued,
                                queued));
            }
        }
    }
}
