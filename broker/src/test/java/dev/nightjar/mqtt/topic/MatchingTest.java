package dev.nightjar.mqtt.topic;

import static dev.nightjar.testing.Packets.message;
import static dev.nightjar.testing.Packets.retained;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.access.Action;
import dev.nightjar.access.Rules;
import dev.nightjar.mqtt.codec.DeliveryOptions;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.codec.Subscription;
import dev.nightjar.testing.Rig;
import dev.nightjar.testing.TestClient;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import org.junit.jupiter.api.Test;

/** Checks the index, and the search of retained messages, against a naive matcher. */
class MatchingTest {
    private static final List<String> NAMES =
            List.of("", "a", "b", "a!", "$a", "seven77", "eight888", "eight889", "a longer level than most", "夜鷹");

    private static final class Named extends Recipient {
        @Override
        public String clientId() {
            return "";
        }
    }

    private static boolean matches(String filter, String topic) {
        String[] wanted = filter.split("/", -1);
        String[] levels = topic.split("/", -1);
        if (topic.startsWith("$") && (wanted[0].equals("+") || wanted[0].equals("#"))) {
            return false;
        }
        for (int i = 0; i < wanted.length; i++) {
            if (wanted[i].equals("#")) {
                return true;
            }
            if (i == levels.length || !(wanted[i].equals("+") || wanted[i].equals(levels[i]))) {
                return false;
            }
        }
        return wanted.length == levels.length;
    }

    private static Arbitrary<List<String>> paths(Arbitrary<String> levels) {
        return levels.list()
                .ofMinSize(1)
                .ofMaxSize(4)
                .map(path -> String.join("/", path).replaceFirst("#.*", "#"))
                .filter(path -> !path.isEmpty())
                .list()
                .ofMinSize(5)
                .ofMaxSize(80);
    }

    @Provide
    Arbitrary<List<String>> topics() {
        return paths(Arbitraries.of(NAMES));
    }

    @Provide
    Arbitrary<List<String>> filters() {
        return paths(Arbitraries.oneOf(Arbitraries.of(NAMES), Arbitraries.of("+", "+", "#")));
    }

    private static MessageView publication(String topic) {
        var message = new MessageView();
        byte[] bytes = topic.getBytes(UTF_8);
        message.setTopic(bytes, 0, bytes.length);
        return message;
    }

    @Property(tries = 300, seed = "1")
    void theIndexAgreesWhileSubscriptionsComeAndGo(
            @ForAll("filters") List<String> filters, @ForAll("topics") List<String> topics, @ForAll long seed) {
        var random = new Random(seed);
        var index = new SubscriptionIndex<Named>();
        var topic = new Topic();
        var matcher = new TopicMatcher<>(index, topic);
        var recipients = new Recipients<>(matcher, 0b11);
        var entries = new ArrayList<IndexEntry<Named>>();
        for (String filter : filters) {
            entries.add(index.add(
                    random.nextInt(3), new Named(), new Subscription(filter, false, DeliveryOptions.UNCHANGED)));
            if (random.nextInt(3) == 0) {
                index.remove(entries.remove(random.nextInt(entries.size())));
            }
            for (String name :
                    random.ints(5, 0, topics.size()).mapToObj(topics::get).toList()) {
                List<IndexEntry<Named>> expected = entries.stream()
                        .filter(entry -> matches(entry.subscription().filter(), name))
                        .toList();
                topic.set(publication(name));
                assertThat(matcher.match())
                        .isEqualTo(expected.stream()
                                .mapToLong(entry -> 1L << partitionOf(entry))
                                .distinct()
                                .sum());
                recipients.update("");
                assertThat(IntStream.range(0, recipients.size()).mapToObj(recipients::recipient))
                        .containsExactlyInAnyOrderElementsOf(expected.stream()
                                .filter(entry -> partitionOf(entry) < 2)
                                .map(entry -> entry.recipient)
                                .toList());
            }
        }
        entries.forEach(index::remove);
        assertThat(index.root.isUnused()).isTrue();
        assertThat(index.heapBytes()).isZero();
    }

    @Property(tries = 150, seed = "2")
    void retainedMessagesAreFoundByTheSameRules(
            @ForAll("filters") List<String> filters, @ForAll("topics") List<String> topics) {
        TestClient client = new Rig().client("c");
        topics.forEach(topic -> client.publish(retained(topic, topic, 0)));
        for (String filter : filters) {
            assertThat(client.subscribe(filter, 0).receiveTexts())
                    .as(filter)
                    .containsExactlyInAnyOrderElementsOf(topics.stream()
                            .distinct()
                            .filter(topic -> matches(filter, topic))
                            .toList());
        }
    }

    @Test
    void aReaderNeverMissesASubscriptionWhileItsNeighboursChange() {
        var index = new SubscriptionIndex<Named>();
        index.add(1, new Named(), new Subscription("site/steady", false, DeliveryOptions.UNCHANGED));
        CompletableFuture<Void> churn = CompletableFuture.runAsync(() -> {
            for (int round = 0; round < 300; round++) {
                IntStream.range(0, 1000)
                        .mapToObj(i -> index.add(
                                0, new Named(), new Subscription("site/" + i, false, DeliveryOptions.UNCHANGED)))
                        .toList()
                        .forEach(index::remove);
            }
        });
        var topic = new Topic();
        var matcher = new TopicMatcher<>(index, topic);
        topic.set(publication("site/steady"));
        do {
            assertThat(matcher.match()).isEqualTo(0b10);
        } while (!churn.isDone());
        churn.join();
    }

    @Property(tries = 300, seed = "3")
    void rememberedAnswersHoldWhileOneLevelAtATimeChanges(@ForAll("filters") List<String> filters, @ForAll long seed) {
        var random = new Random(seed);
        var rig = new Rig();
        Rules.Builder rules = Rules.builder().allowEverywhere(Action.SUBSCRIBE);
        filters.subList(0, 3).forEach(filter -> rules.allow(Action.ALL, filter));
        Rules allowed = rules.build();
        rig.policy = client -> allowed;
        TestClient client = rig.client("c").subscribe(filters.get(3), 0).subscribe(filters.get(4), 0);
        String[] levels = new String[2 + random.nextInt(3)];
        Arrays.fill(levels, "a");
        List<String> topics = Stream.generate(() -> {
                    levels[random.nextInt(levels.length)] = NAMES.get(random.nextInt(NAMES.size()));
                    return String.join("/", levels);
                })
                .limit(300)
                .toList();
        client.pipeline(topics.size(), i -> message(topics.get(i), topics.get(i), 0));
        assertThat(client.receiveTexts())
                .isEqualTo(topics.stream()
                        .filter(topic -> Stream.of(filters.subList(0, 3), filters.subList(3, 5))
                                .allMatch(some -> some.stream().anyMatch(filter -> matches(filter, topic))))
                        .toList());
    }

    private static int partitionOf(IndexEntry<Named> entry) {
        return ((TrieNode.LinkedEntry<Named>) entry).partition.number;
    }
}
