package dev.nightjar.internal.state;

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

    private final StateContext step;
    private long checkAtMillis;
    private Pressure warned = Pressure.NONE;
    private long warnedAtMillis;

    StorePressure(StateContext step) {
        this.step = step;
    }

    /** Returns when to call again at the latest. */
    long check() {
        Pressure pressure = step.storedQueues.pressure();
        boolean quiet = step.nowMillis - warnedAtMillis >= WARNING_MILLIS;
        if (pressure != warned && (quiet || pressure.atLeast(warned))) {
            warned = pressure;
            warnedAtMillis = step.nowMillis;
            report();
        }
        if (!step.transientQueues.pressure().atLeast(Pressure.HIGH)) {
            return MessageView.NEVER;
        }
        if (step.nowMillis >= checkAtMillis) {
            checkAtMillis = step.nowMillis + CHECK_MILLIS;
            step.transientQueues.all().stream()
                    .filter(queue -> queue.size() > 0)
                    .forEach(this::evictIfStuck);
        }
        return checkAtMillis;
    }

    private void evictIfStuck(Queue queue) {
        if (queue.owner() instanceof SessionState session
                && step.nowMillis - session.progressAtMillis >= STUCK_MILLIS) {
            step.emit(new Effect.Disconnect(
                    session.owner, ReasonCode.QUOTA_EXCEEDED, "it takes none of its messages, and memory is short"));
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
        String largest = step.storedQueues.all().stream()
                .filter(queue -> queue.size() > 0)
                .sorted(Comparator.comparingLong(Queue::bytes).reversed())
                .limit(NAMED_QUEUES)
                .map(queue -> Forecasts.words(queue, step))
                .collect(Collectors.joining(", "));
        LOG.warn(
                "The store {}. {}",
                state,
                largest.isEmpty()
                        ? "No queue holds anything. The space is taken by retained messages, or by deleted ones and will soon return."
                        : "Largest queues: " + largest);
    }
}
