package dev.nightjar.internal.queue;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.nightjar.internal.store.CommitBudget;
import dev.nightjar.internal.store.Transaction;
import dev.nightjar.mqtt.codec.Bytes;
import dev.nightjar.mqtt.codec.DeliveryOptions;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.codec.Messages;
import dev.nightjar.mqtt.codec.Writer;
import dev.nightjar.testing.FlakyStore;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tests a queue on its own, against a sorted map. */
class QueueTest implements Queue.Owner {
    private static final int ALLOWANCE_BYTES = 64 << 10;

    private final FlakyStore store = new FlakyStore(Long.MAX_VALUE);
    private final CommitBudget budget = new CommitBudget();
    private Transaction transaction;
    private QueueStore queues;
    private Queue queue;
    private long nowMillis;
    private long expired;
    private boolean sending;

    @BeforeEach
    void create() {
        load();
        queue = queues.create(this);
    }

    private void load() {
        transaction = new Transaction(store, budget);
        queues = new QueueStore(transaction);
        begin();
    }

    private void begin() {
        budget.renew(ALLOWANCE_BYTES);
        queues.begin(nowMillis, store.usage(), (owner, count, ranges) -> expired += count);
    }

    private void commit() {
        queues.save();
        transaction.commit();
        begin();
    }

    private void commitUntilIdle() {
        do {
            commit();
        } while (queues.nextDeadline() <= nowMillis);
    }

    @Override
    public String name() {
        return "owner";
    }

    @Override
    public boolean isConnected() {
        return sending;
    }

    private static MessageRange range(int qos, long expiresAt, List<String> payloads) {
        var records = new Writer();
        payloads.forEach(payload -> records.bytes(MessageView.of("t", qos, false, Bytes.NONE, payload.getBytes(UTF_8))
                .record()));
        return new MessageRange(
                0,
                payloads.size(),
                qos,
                expiresAt,
                DeliveryOptions.UNCHANGED,
                null,
                records.toBytes(),
                0,
                records.size());
    }

    private void append(int qos, long expiresAt, String... payloads) {
        queue.append(range(qos, expiresAt, List.of(payloads)), DeliveryOptions.UNCHANGED, null, Sharing.NONE);
    }

    private Map<Long, String> unacknowledged(int pageBytes) {
        var found = new TreeMap<Long, String>();
        var message = new MessageView();
        for (long from = queue.progress().head(); from < queue.tail(); ) {
            Page page = queue.peek(from, pageBytes);
            for (MessageRange range : page.ranges()) {
                int at = range.from();
                for (long number = range.first(); number < range.end(); number++) {
                    at = message.read(range.data(), at);
                    if (queue.progress().countUnacknowledged(number, number + 1) == 1) {
                        found.put(number, Messages.from(message, 0).text());
                    }
                }
            }
            from = page.to();
        }
        return found;
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3, 4, 5})
    void itHoldsWhatWasAppendedAndNotAcknowledged(long seed) {
        var random = new Random(seed);
        var model = new TreeMap<Long, String>();
        for (int step = 0; step < 1000; step++) {
            int choice = random.nextInt(100);
            if (choice < 40) {
                String[] payloads = new String[1 + random.nextInt(4)];
                for (int i = 0; i < payloads.length; i++) {
                    payloads[i] = step + "x".repeat(random.nextInt(8) == 0 ? 5000 : i);
                    model.put(queue.tail() + i, payloads[i]);
                }
                append(1, MessageView.NEVER, payloads);
            } else if (choice < 70 && !model.isEmpty()) {
                long start = model.firstKey() + (random.nextBoolean() ? 0 : random.nextInt(20));
                long stop = Math.min(queue.tail(), start + 1 + random.nextInt(8));
                if (start < stop) {
                    queue.acknowledge(start, stop);
                    model.subMap(start, stop).clear();
                }
            } else if (choice < 97) {
                commit();
            } else {
                commit();
                load();
                queue = queues.attach(queue.id(), this);
                sending = random.nextBoolean();
            }
            assertThat(queue.size()).isEqualTo(model.size());
            if (step % 10 == 0) {
                assertThat(unacknowledged(1 + random.nextInt(10_000))).isEqualTo(model);
            }
        }
        queue.abandon();
        commitUntilIdle();
        assertThat(store.keySpaces()).as("all but the next id").hasSize(1);
    }

    @Test
    void aSharedBodyStaysUntilItsLastQueueIsDoneWithIt() {
        String large = "x".repeat(10_000);
        Queue other = queues.create(this);
        for (Queue each : List.of(queue, other)) {
            each.append(
                    range(1, MessageView.NEVER, List.of(large)),
                    DeliveryOptions.UNCHANGED,
                    null,
                    Sharing.LATER_COMMITS);
            commit();
        }
        assertThat(store.usage().usedBytes()).isLessThan(15_000);
        other.acknowledge(0, 1);
        commit();
        assertThat(unacknowledged(1)).isEqualTo(Map.of(0L, large));
        queue.acknowledge(0, 1);
        commit();
        assertThat(store.usage().usedBytes()).isLessThan(1000);
    }

    @Test
    void whatIsStoredDoesNotDependOnWhetherEqualRangesShareAnArray() {
        for (Queue each : List.of(queue, queues.create(this))) {
            each.append(
                    range(1, MessageView.NEVER, List.of("x".repeat(10_000))),
                    DeliveryOptions.UNCHANGED,
                    null,
                    Sharing.NONE);
        }
        commit();
        assertThat(store.keySpaces()).containsOnlyOnce("b");
    }

    @Test
    void expiredMessagesGoUnlessTheyMayHaveBeenSent() {
        append(1, 1000, "sent");
        append(1, 1000, "expired", "too");
        append(1, 2000, "later");
        queue.progress().sentUpTo(1);
        commit();
        nowMillis = 1000;
        commitUntilIdle();
        assertThat(unacknowledged(1)).isEqualTo(Map.of(0L, "sent", 3L, "later"));
        assertThat(expired).isEqualTo(2);
    }

    @Test
    void aPurgeSparesQos2MessagesThatMayHaveBeenSent() {
        append(1, MessageView.NEVER, "sent at 1");
        append(2, MessageView.NEVER, "sent at 2", "unsent");
        queue.progress().sentUpTo(2);
        assertThat(queue.purge()).isEqualTo(2);
        assertThat(unacknowledged(1)).isEqualTo(Map.of(1L, "sent at 2"));
    }

    @Test
    void aLongQueueIsDeletedOverSeveralCommits() {
        for (int i = 0; i < 30_000; i++) {
            append(1, MessageView.NEVER, "x");
        }
        commit();
        int writes = store.writes();
        queue.abandon();
        commitUntilIdle();
        assertThat(store.writes() - writes).isGreaterThan(2);
        assertThat(queues.all()).isEmpty();
    }

    @Test
    void peekingSeesUncommittedMessagesAndWritesNothing() {
        append(1, MessageView.NEVER, "stored");
        commit();
        append(1, MessageView.NEVER, "new");

        assertThat(unacknowledged(1)).isEqualTo(Map.of(0L, "stored", 1L, "new"));
        assertThat(transaction.hasChanges()).isFalse();
    }
}
