package dev.nightjar.internal.state;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.nightjar.internal.origin.Origin;
import dev.nightjar.internal.queue.MessageRange;
import dev.nightjar.internal.queue.Sharing;
import dev.nightjar.internal.store.CommitBudget;
import dev.nightjar.internal.store.KeySpace;
import dev.nightjar.internal.store.Store;
import dev.nightjar.mqtt.codec.DeliveryOptions;
import dev.nightjar.mqtt.codec.MessageView;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import org.jspecify.annotations.Nullable;

/**
 * The line of stored {@link FanOut}s. The first goes to its holders in the order of their names, over as many commits as that
 * takes. Each commit stores how far it came, so that after a crash every holder still gets it exactly once.
 */
final class FanOuts {
    /** Holds the first fan-out's {@link FanOut#reached}, so that moving on does not write its messages again. */
    private static final byte[] REACHED_KEY = KeySpace.FAN_OUT.key().toBytes();

    private record Target(QueueOwner owner, DeliveryOptions options) implements Comparable<Target> {
        @Override
        public int compareTo(Target other) {
            return compareTo(other.owner.name(), other.owner instanceof Group);
        }

        /** A client id may be spelled like a shared filter. */
        int compareTo(String name, boolean isGroup) {
            int order = owner.name().compareTo(name);
            return order != 0 ? order : Boolean.compare(owner instanceof Group, isGroup);
        }

        String position() {
            return (owner instanceof Group ? "g" : "s") + owner.name();
        }

        boolean isAfter(String position) {
            return compareTo(position.substring(1), position.charAt(0) == 'g') > 0;
        }
    }

    /** The first fan-out while it is under way. A heap spreads the work of sorting over its commits. */
    private record Current(FanOut stored, MessageRange range, PriorityQueue<Target> targets) {}

    private final StateContext step;
    private final RangeMatcher runs;
    private final Distribution distribution;
    private final Map<String, Integer> countByClient = new HashMap<>();
    /** Counts the stored retained messages by the hashes of their topics. */
    private final Map<Integer, Integer> countByRetainedTopic = new HashMap<>();

    private byte[] lowestKey = KeySpace.FAN_OUT.key(0);
    private long nextNumber;
    private @Nullable Current current;

    FanOuts(StateContext step, RangeMatcher runs, Distribution distribution) {
        this.step = step;
        this.runs = runs;
        this.distribution = distribution;
        try (Store.Cursor cursor = step.transaction.scan(lowestKey, KeySpace.FAN_OUT.end())) {
            for (byte[] key; (key = cursor.key()) != null; cursor.next()) {
                FanOut stored = FanOut.of(key, cursor.value());
                count(stored, 1);
                nextNumber = stored.number() + 1;
            }
        }
    }

    boolean isEmpty() {
        return countByClient.isEmpty();
    }

    /** Tells whether a client's next commands must wait, so that they do not overtake its messages or its will. */
    boolean hasAnyOf(String clientId) {
        return !countByClient.isEmpty() && countByClient.containsKey(clientId);
    }

    /** Tells whether a run would overtake an older retained value of its topic, which subscribers would then see last. */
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

    private void count(FanOut fanOut, int difference) {
        countByClient.merge(fanOut.publisher().clientId(), difference, FanOuts::sumOrNothing);
        retainedTopics(fanOut.records(), 0, fanOut.records().length)
                .forEach(hash -> countByRetainedTopic.merge(hash, difference, FanOuts::sumOrNothing));
    }

    private static @Nullable Integer sumOrNothing(int one, int other) {
        return one + other == 0 ? null : one + other;
    }

    void add(Publisher publisher, MessageRange range, FanOut.Shedding shedding) {
        insert(new FanOut(
                nextNumber++,
                0,
                publisher,
                shedding,
                null,
                Arrays.copyOfRange(range.data(), range.from(), range.to())));
        step.requireSync();
    }

    private void insert(FanOut fanOut) {
        step.transaction.insert(fanOut.key(), fanOut.value());
        count(fanOut, 1);
    }

    /** Goes on for as long as the budget allows. */
    void advance() {
        step.budget.chargeTo(CommitBudget.Work.STORED_FAN_OUT);
        while (!isEmpty() && step.budget.hasRoom()) {
            Current first = current != null ? current : begin();
            String reached = queueSome(first);
            current = first.targets.isEmpty() ? null : first;
            if (current != null) {
                step.transaction.put(REACHED_KEY, reached.getBytes(UTF_8));
            } else {
                step.transaction.delete(first.stored.key());
                step.transaction.delete(REACHED_KEY);
                step.transaction.freed(first.range.size());
                count(first.stored, -1);
            }
        }
    }

    /** Reaches at least one holder, if any is left, and returns the position of the last. */
    private String queueSome(Current first) {
        boolean mayShed = mayShed(first.stored);
        Target target;
        do {
            target = first.targets.poll();
            if (target != null && !target.owner.hasEnded()) {
                distribution.queue(
                        first.stored.publisher(),
                        first.range,
                        target.owner,
                        target.options,
                        Sharing.LATER_COMMITS,
                        mayShed);
            }
        } while (target != null && step.budget.hasRoom());
        return target == null ? "" : target.position();
    }

    private boolean mayShed(FanOut fanOut) {
        return fanOut.shedding() == FanOut.Shedding.AT_QOS_0
                || (fanOut.shedding() == FanOut.Shedding.AS_A_WILL && distribution.mustShedWills());
    }

    private Current begin() {
        FanOut stored = readFirst();
        byte[] moved = step.transaction.get(REACHED_KEY);
        String reached = moved != null ? new String(moved, UTF_8) : stored.reached();
        MessageRange range = runs.next(stored.publisher(), stored.records(), 0);
        if (range.to() < stored.records().length) {
            insert(stored.part(range.to(), stored.records().length, reached));
            count(stored, -1);
            stored = stored.part(0, range.to(), reached);
            step.transaction.put(stored.key(), stored.value());
            count(stored, 1);
        }
        var targets = new ArrayList<Target>();
        for (int i = 0; i < runs.recipients.size(); i++) {
            var target = new Target(runs.recipients.recipient(i), runs.recipients.options(i));
            if (reached == null || target.isAfter(reached)) {
                targets.add(target);
            }
        }
        if (reached == null) {
            String clientId = stored.publisher().clientId();
            distribution.retain(stored.publisher(), range, mayShed(stored));
            step.deliver(
                    new PublishBatch(Origin.decode(Origin.NOBODY, clientId), range.data()), range.from(), range.to());
        }
        return new Current(stored, range, new PriorityQueue<>(targets));
    }

    private FanOut readFirst() {
        try (Store.Cursor cursor = step.transaction.scan(lowestKey, KeySpace.FAN_OUT.end())) {
            lowestKey = requireNonNull(cursor.key());
            FanOut first = FanOut.of(lowestKey, cursor.value());
            step.budget.spend(step.limits.commits().willBytes() + first.records().length);
            return first;
        }
    }
}
