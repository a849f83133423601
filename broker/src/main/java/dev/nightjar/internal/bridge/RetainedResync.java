package dev.nightjar.internal.bridge;

import dev.nightjar.internal.commitlog.CommitLog;
import dev.nightjar.internal.state.Retained;
import dev.nightjar.mqtt.codec.Bytes;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.topic.FilterSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;

/**
 * Brings a bridge's retained values up to date after an outage, in which the remote broker queued no QoS 0 change. Subscribing
 * again makes it send all of its values. Those that this side has already are skipped, and those that do not come are missing there.
 */
final class RetainedResync {
    private static final int HEAP_BYTES_PER_TOPIC = 4096;

    /** Mosquitto by default drops what exceeds this many queued messages, so a longer replay may be incomplete. */
    private static final int SURELY_COMPLETE_MESSAGES = 1000;

    private static final long LATE_VALUE_MILLIS = 2000;

    /** Identifies one stored value. The time tells it from a later one with an equal payload, such as an interceptor moved here. */
    private record Known(long checksum, long publishedAtMillis) {
        Known(Retained.Value value) {
            this(value.message().payloadChecksum(), value.publishedAtMillis());
        }
    }

    private final BridgeLink link;
    private final BridgeConfig config;
    private final CommitLog log;
    private final long mostTopics;

    /** This side's values, for the topics that have not come yet. */
    private final Map<String, Known> awaited = new HashMap<>();

    private final Set<String> sent = new HashSet<>();
    private boolean caughtUp;

    RetainedResync(BridgeState state, BridgeLink link) {
        this.link = link;
        config = state.config();
        log = state.engine().log();
        mostTopics = state.loop().settings().heapBytes() / HEAP_BYTES_PER_TOPIC;
    }

    /** Reads this side's values, which must be done before subscribing. */
    void prepare(Runnable then) {
        scan(
                value -> {
                    if (awaited.size() < mostTopics) {
                        awaited.put(value.message().topic(), new Known(value));
                    }
                },
                then);
    }

    void onSent(MessageView value) {
        if (sent.size() < mostTopics) {
            sent.add(value.topic());
        }
    }

    /**
     * Tells whether a value only repeats what this side has. A new message may be taken for such a repeat, but only once for a
     * topic, and the repeat then arrives in its place.
     */
    boolean isRepeat(MessageView value) {

        Known known = awaited.remove(value.topic());
        return !caughtUp && known != null && known.checksum == value.payloadChecksum();
    }

    /** Called when the link has fallen silent. The task runs once no missing value has turned up for a while. */
    void afterLateValues(Runnable task) {
        caughtUp = true;
        int missing = awaited.size();
        link.schedule("late values", LATE_VALUE_MILLIS, () -> {
            if (awaited.size() == missing) {
                task.run();
            } else {
                afterLateValues(task);
            }
        });
    }

    /**
     * Handles the values that did not come. One that the remote broker gave is deleted if that has surely deleted it.
     * Otherwise this side's is sent there, where a rule allows.
     *
     * @param keptItsState whether the values came from this very broker, and it has not lost them with its sessions
     * @param replaysAll whether it is known to send every value, also those that the bridge gave it
     */
    void finish(boolean keptItsState, boolean replaysAll) {
        awaited.keySet().removeAll(sent);
        if (awaited.isEmpty()) {
            return;
        }
        Predicate<String> leaves = config.localSubscriptions().stream()
                .map(subscription -> FilterSet.test(subscription.filter()))
                .reduce(topic -> false, Predicate::or);
        boolean complete = replaysAll || link.arrivals() < SURELY_COMPLETE_MESSAGES;
        scan(
                value -> {
                    String topic = value.message().topic();
                    if (!new Known(value).equals(awaited.remove(topic))) {
                        return;
                    }
                    boolean cameFromThere =
                            value.publisher().equals(link.session().origin().clientId());
                    if (cameFromThere && keptItsState && complete && (replaysAll || !leaves.test(topic))) {
                        link.session().inbound().inject(MessageView.of(topic, 1, true, Bytes.NONE, Bytes.NONE));
                    } else if (leaves.test(topic)) {
                        link.sendRetainedValue(topic);
                    }
                },
                () -> {});
    }

    private void scan(Consumer<Retained.Value> visitor, Runnable then) {
        scan(config.incomingFilters(), Bytes.NONE, visitor, then);
    }

    @SuppressWarnings("FutureReturnValueIgnored") // When the state cannot be read, every connection ends.
    private void scan(List<String> filters, byte[] position, Consumer<Retained.Value> visitor, Runnable then) {
        if (filters.isEmpty()) {
            then.run();
            return;
        }
        log.inspect(view -> view.retained(filters.getFirst(), position))
                .thenAccept(slice -> link.execute(() -> {
                    slice.items().forEach(visitor);
                    if (slice.next() == null) {
                        scan(filters.subList(1, filters.size()), Bytes.NONE, visitor, then);
                    } else {
                        scan(filters, slice.next(), visitor, then);
                    }
                }));
    }
}
