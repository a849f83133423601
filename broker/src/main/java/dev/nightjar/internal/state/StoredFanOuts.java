package dev.nightjar.internal.state;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.nightjar.internal.queue.MessageRange;
import dev.nightjar.internal.store.KeySpace;
import dev.nightjar.internal.store.Store;
import dev.nightjar.internal.store.Transaction;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.util.Counts;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The stored FIFO of {@link StoredFanOut}s, which {@link FanOutResumer} works off. */
final class StoredFanOuts {
    /** Overrides the first fan-out's {@link StoredFanOut#reached}, so that progress does not rewrite its messages. */
    private static final byte[] REACHED_KEY = KeySpace.FAN_OUT.key().toBytes();

    private final Transaction transaction;
    private final Map<String, Integer> countByClient = new HashMap<>();
    /** Counts the retained messages among them by the hashes of their topics. */
    private final Map<Integer, Integer> countByRetainedTopic = new HashMap<>();

    private byte[] lowestKey = KeySpace.FAN_OUT.key(0);
    private long nextNumber;

    StoredFanOuts(Transaction transaction) {
        this.transaction = transaction;
        try (Store.Cursor cursor = transaction.scan(lowestKey, KeySpace.FAN_OUT.end())) {
            for (byte[] key; (key = cursor.key()) != null; cursor.next()) {
                StoredFanOut stored = StoredFanOut.of(key, cursor.value());
                count(stored, 1);
                nextNumber = stored.number() + 1;
            }
        }
    }

    /** Numbers the next fan-out as it would be after a load. */
    void normalize() {
        if (isEmpty()) {
            nextNumber = 0;
            lowestKey = KeySpace.FAN_OUT.key(0);
        }
    }

    boolean isEmpty() {
        return countByClient.isEmpty();
    }

    /** Tells whether a client's next commands must wait, so that they do not overtake its messages or its will. */
    boolean hasAnyOf(String clientId) {
        return !countByClient.isEmpty() && countByClient.containsKey(clientId);
    }

    /** Tells whether a range would overtake an older retained value of its topic, which subscribers would then see last. */
    boolean hasOlderRetainedValueFor(MessageRange range) {
        return !countByRetainedTopic.isEmpty()
                && retainedTopics(range.data(), range.from(), range.to()).stream()
                        .anyMatch(countByRetainedTopic::containsKey);
    }

    private static List<Integer> retainedTopics(byte[] records, int from, int to) {
        var hashes = new ArrayList<Integer>();
        var message = new MessageView();
        for (int at = from; at < to; ) {
            at = message.read(records, at);
            if (message.retain()) {
                hashes.add(message.topic().hashCode());
            }
        }
        return hashes;
    }

    private void count(StoredFanOut fanOut, int change) {
        Counts.add(countByClient, fanOut.publisher().clientId(), change);
        retainedTopics(fanOut.records(), 0, fanOut.records().length)
                .forEach(hash -> Counts.add(countByRetainedTopic, hash, change));
    }

    void add(Publisher publisher, MessageRange range, StoredFanOut.Shedding shedding) {
        byte[] records = Arrays.copyOfRange(range.data(), range.from(), range.to());
        insert(new StoredFanOut(nextNumber++, 0, publisher, shedding, null, records));
    }

    private void insert(StoredFanOut fanOut) {
        transaction.insert(fanOut.key(), fanOut.value());
        count(fanOut, 1);
    }

    StoredFanOut first() {
        try (Store.Cursor cursor = transaction.scan(lowestKey, KeySpace.FAN_OUT.end())) {
            lowestKey = requireNonNull(cursor.key());
            StoredFanOut first = StoredFanOut.of(lowestKey, cursor.value());
            byte[] reached = transaction.get(REACHED_KEY);
            return reached == null ? first : first.reaching(new String(reached, UTF_8));
        }
    }

    /** Splits the first fan-out at an offset in its records, and returns the front part. */
    StoredFanOut split(StoredFanOut first, int at) {
        insert(first.part(at, first.records().length));
        count(first, -1);
        StoredFanOut front = first.part(0, at);
        transaction.put(front.key(), front.value());
        count(front, 1);
        return front;
    }

    void setReached(String position) {
        transaction.put(REACHED_KEY, position.getBytes(UTF_8));
    }

    void remove(StoredFanOut first) {
        transaction.delete(first.key());
        transaction.delete(REACHED_KEY);
        transaction.freed(first.records().length);
        count(first, -1);
    }
}
