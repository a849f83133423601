package dev.nightjar.protocol;

import static dev.nightjar.testing.Packets.retained;
import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.api.Limit;
import dev.nightjar.api.Message;
import dev.nightjar.internal.state.RetainedCounter;
import dev.nightjar.internal.state.StateView;
import dev.nightjar.testing.Hello;
import dev.nightjar.testing.Rig;
import dev.nightjar.testing.TestClient;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RetainedTest {
    private final Rig rig = new Rig();

    @Test
    void v5_3_3_1_5_6_8_theLastRetainedValueIsKeptUntilAnEmptyOneRemovesIt() {
        TestClient publisher = rig.client("publisher");
        publisher.publish(retained("t", "old", 1));
        publisher.publish(retained("t", "new", 2));
        publisher.publish("t", "not retained", 1);
        TestClient client = rig.client("c");
        client.trySubscribe(1, 42, "t");
        assertThat(client.receiveAll()).singleElement().satisfies(delivery -> {
            assertThat(delivery.message()).usingRecursiveComparison().isEqualTo(retained("t", "new", 1));
            assertThat(delivery.identifiers()).containsExactly(42);
        });

        publisher.publish(retained("t", "", 0));
        rig.client("later").subscribe("t", 1).expectNothing();
    }

    @Test
    void aSubscriptionFindsExactlyWhatIsRetainedWhateverWasLookedForBefore() {
        var random = new Random(1);
        var stored = new TreeSet<String>();
        TestClient publisher = rig.client("publisher");
        TestClient client = rig.client("c");
        for (int i = 0; i < 2000; i++) {
            String branch = "t" + random.nextInt(12);
            String topic = branch + "/" + random.nextInt(2);
            if (random.nextBoolean()) {
                boolean keep = random.nextInt(4) == 0;
                publisher.publish(retained(topic, keep ? topic : "", 1));
                stored.remove(topic);
                if (keep) {
                    stored.add(topic);
                }
            } else {
                String filter = random.nextBoolean() ? topic : branch + "/#";
                assertThat(client.subscribe(filter, 0).receiveTexts())
                        .isEqualTo(stored.stream()
                                .filter(one -> one.startsWith(filter.replace("#", "")))
                                .toList());
                client.unsubscribe(filter);
            }
        }
    }

    @ParameterizedTest
    @CsvSource({"0, 1, 1", "1, 1, 0", "2, 0, 0"})
    void v5_3_3_1_9_10_11_retainHandling(int handling, int atFirst, int again) {
        rig.client("publisher").publish(retained("t", "m", 1));
        TestClient client = rig.client(Hello.durable("c"));
        assertThat(client.subscribe("t", handling << 4).receiveAll()).hasSize(atFirst);
        assertThat(client.subscribe("t", handling << 4).receiveAll()).hasSize(again);
        assertThat(rig.client(Hello.durable("c")).subscribe("t", handling << 4).receiveAll())
                .hasSize(again);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1})
    void v5_3_3_1_9_everyMatchArrivesHoweverSlowlyTheClientReads(int qos) {
        rig.limits.put(Limit.BACKLOG_BYTES_PER_CLIENT, 1024L);
        rig.client("publisher").pipeline(30_000, i -> retained("t/" + i, "" + i, qos));
        TestClient client = rig.client(Hello.of("c").receiveMaximum(500));
        client.link().holdAtMost(1000);
        client.subscribe("t/+", 1);
        assertThat(rig.heldBytes()).isLessThan(1 << 20);
        assertThat(Set.copyOf(client.receiveTexts())).hasSize(30_000);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void theLastValueThatASubscriberSeesIsTheNewest(boolean durable) {
        TestClient publisher = rig.client("publisher");
        publisher.pipeline(5000, i -> retained("t/" + i, "old", 1));
        TestClient client = rig.client((durable ? Hello.durable("c") : Hello.of("c")).receiveMaximum(100))
                .subscribe("t/#", 1);
        publisher.pipeline(5000, i -> retained("t/" + i, "new", i % 2));

        var last = new HashMap<String, String>();
        client.receiveAll().forEach(delivery -> last.put(delivery.message().topic(), delivery.text()));

        assertThat(last).hasSize(5000);
        assertThat(last.values()).containsOnly("new");
    }

    @Test
    void aDurableSessionsReplayContinuesAfterACrash() {
        rig.client("publisher").pipeline(5000, i -> retained("t/" + i, "" + i, 1));
        rig.client(Hello.durable("c").receiveMaximum(1)).subscribe("t/#", 1);
        rig.crash();
        assertThat(rig.client(Hello.durable("c")).receiveTexts()).hasSize(5000).doesNotHaveDuplicates();
    }

    @Test
    @Tag(Rig.SINGLE_NODE)
    void retainedMessagesExpireWithoutAReader() {
        TestClient publisher = rig.client("publisher");
        for (String topic : List.of("expiring", "replaced")) {
            publisher.publish(Message.to(topic)
                    .payload("m")
                    .retain(true)
                    .expiry(Duration.ofSeconds(10))
                    .build());
        }
        publisher.publish(retained("replaced", "lasting", 1));
        rig.passSeconds(4);
        assertThat(rig.client("early")
                        .subscribe("expiring", 0)
                        .receive()
                        .message()
                        .expiry())
                .hasValue(Duration.ofSeconds(6));
        rig.passSeconds(6);
        assertThat(rig.store.keySpaces()).isEqualTo("r");
        assertThat(rig.client("late").subscribe("#", 0).receiveTexts()).containsExactly("lasting");
    }

    @Test
    void aVeryLargeRetainedValueReachesManySubscribers() {
        rig.heapBytes = 128 << 20;
        rig.client("zigbee")
                .publish(Message.to("devices")
                        .payload(new byte[3 << 20])
                        .qos(0)
                        .retain(true)
                        .build());
        for (int i = 0; i < 20; i++) {
            assertThat(rig.client("c" + i)
                            .subscribe("devices", 0)
                            .receive()
                            .message()
                            .payload())
                    .hasSize(3 << 20);
        }
    }

    @Test
    @Tag(Rig.SINGLE_NODE)
    void theCountStaysExactWhileManyExpire() {
        rig.commitAllowanceBytes = 64 << 10;
        TestClient many = rig.client("many");
        many.pipeline(
                20_000,
                i -> Message.to("t/" + i)
                        .payload("x")
                        .retain(true)
                        .expiry(Duration.ofSeconds(i < 15_000 ? 10 : 99))
                        .build());
        rig.stepping = true;
        rig.passSeconds(10);
        var scanned = new AtomicInteger();
        while (!rig.inspect(view -> view.recountRetained(() -> scanned.incrementAndGet() % 500 != 0))) {
            rig.runTasks();
            rig.commit();
        }
        rig.settle();
        assertThat(rig.inspect(StateView::retainedCount)).isEqualTo(new RetainedCounter.Count(5000, true, true));
    }
}
