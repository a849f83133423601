package dev.nightjar.internal.state;

import dev.nightjar.admin.Departure;
import dev.nightjar.api.ReasonCode;
import dev.nightjar.internal.queue.Queue;
import dev.nightjar.internal.store.Pressure;
import dev.nightjar.mqtt.codec.MessageView;
import java.util.Comparator;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Watches the stores fill up: names the largest queues, and ends transient sessions that hold memory without reading. */
final class StorePressure {
    private static final Logger LOG = LoggerFactory.getLogger(StorePressure.class);
    private static final long STUCK_MILLIS = 5000;
    private static final long CHECK_MILLIS = 1000;
    private static final long WARNING_MILLIS = 60_000;
    private static final int NAMED_QUEUES = 5;

    private final Commit commit;
    private final QueueStores queues;
    private final Forecasts forecasts;
    private long checkAtMillis;
    private Pressure warned = Pressure.NONE;
    private long warnedAtMillis;

    StorePressure(Commit commit, QueueStores queues, Forecasts forecasts) {
        this.commit = commit;
        this.queues = queues;
        this.forecasts = forecasts;
    }

    /** Returns when to call again at the latest. */
    long check() {
        Pressure pressure = queues.stored().pressure();
        boolean quiet = commit.nowMillis() - warnedAtMillis >= WARNING_MILLIS;
        if (pressure != warned && (quiet || pressure.atLeast(warned))) {
            warned = pressure;
            warnedAtMillis = commit.nowMillis();
            report();
        }
        if (!queues.inMemory().pressure().atLeast(Pressure.HIGH)) {
            return MessageView.NEVER;
        }
        if (commit.nowMillis() >= checkAtMillis) {
            checkAtMillis = commit.nowMillis() + CHECK_MILLIS;
            queues.inMemory().all().stream().filter(queue -> queue.size() > 0).forEach(this::evictIfStuck);
        }
        return checkAtMillis;
    }

    private void evictIfStuck(Queue queue) {
        if (queue.owner() instanceof SessionState session
                && commit.nowMillis() - session.progressAtMillis >= STUCK_MILLIS) {
            commit.emit(new Effect.Disconnect(
                    session.connection,
                    new Departure(
                            ReasonCode.QUOTA_EXCEEDED, true, "it takes none of its messages, and memory is short")));
        }
    }

    private void report() {
        String state = switch (warned) {
            case NONE -> null;
            case RISING -> "is over half full";
            case HIGH -> "is nearly full, so messages for the largest queues are refused";
            case FULL -> "is full, so messages that need storing are refused";
        };
        if (state == null) {
            LOG.info("The store has room again");
            return;
        }
        String largest = queues.stored().all().stream()
                .filter(queue -> queue.size() > 0)
                .sorted(Comparator.comparingLong(Queue::bytes).reversed())
                .limit(NAMED_QUEUES)
                .map(forecasts::format)
                .collect(Collectors.joining(", "));
        LOG.warn(
                "The store {}. {}",
                state,
                largest.isEmpty()
                        ? "No queue holds anything. The space is taken by retained messages, or by deleted ones and will soon return."
                        : "Largest queues: " + largest);
    }
}
