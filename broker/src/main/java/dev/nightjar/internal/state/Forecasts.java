package dev.nightjar.internal.state;

import static java.util.Objects.requireNonNull;

import dev.nightjar.admin.QueueInfo;
import dev.nightjar.admin.StoreForecast;
import dev.nightjar.internal.origin.OwnIds;
import dev.nightjar.internal.queue.Queue;
import dev.nightjar.internal.store.Pressure;
import dev.nightjar.internal.store.Room;
import dev.nightjar.util.Text;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.PriorityQueue;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Finds the queues that only grow, and warns in the log long before they fill the store. */
final class Forecasts {
    private static final Logger LOG = LoggerFactory.getLogger(Forecasts.class);
    /** A queue that has grown for a shorter time may only be waiting for an acknowledgement. */
    private static final long GROWING_MILLIS = 5000;

    private static final long HORIZON_SECONDS = TimeUnit.DAYS.toSeconds(30);
    private static final long REMINDER_MILLIS = TimeUnit.HOURS.toMillis(6);
    private static final int NAMED_QUEUES = 5;
    private static final int QUEUES_PER_MILLI = 10;

    private long checkAtMillis;
    private long remindAtMillis;
    private long warnedSeconds = Long.MAX_VALUE;

    static StoreForecast of(StateContext step, Room room, int mostQueues) {
        var removed = new ArrayList<Queue>();
        var fastest = new PriorityQueue<Queue>(
                Comparator.<Queue>comparingDouble(queue -> rate(queue, step)).thenComparingLong(Queue::bytes));
        double total = 0;
        for (Queue queue : step.storedQueues.all()) {
            double rate = rate(queue, step);
            total += rate;
            if (queue.size() > 0 && isRemoved(queue.owner())) {
                removed.add(queue);
            } else if (rate > 0 || isRefusing(queue, step)) {
                fastest.add(queue);
                if (fastest.size() > mostQueues) {
                    fastest.remove();
                }
            }
        }
        // Queues count a shared body in full and uncompressed, and the store does neither.
        double storedShare = Math.min(1, (double) room.usedBytes() / Math.max(1, step.storedQueues.bytes()));
        return new StoreForecast(
                room.usedBytes(),
                room.capacityBytes(),
                total * storedShare,
                Stream.concat(fastest.stream().sorted(fastest.comparator().reversed()), removed.stream())
                        .map(queue -> describe(queue, step))
                        .toList());
    }

    private static double rate(Queue queue, StateContext step) {
        long millis = queue.growingMillis(step.nowMillis);
        return millis < GROWING_MILLIS || queue.owner() == null || isRemoved(queue.owner()) || isRefusing(queue, step)
                ? 0
                : 1000.0 * queue.grownBytes() / millis;
    }

    /** Such a queue has stopped growing, and is the one that the operator must know of. */
    private static boolean isRefusing(Queue queue, StateContext step) {
        return step.storedQueues.pressure().atLeast(Pressure.HIGH)
                && queue.owner() != null
                && step.storedQueues.isLarge(queue);
    }

    private static boolean isRemoved(Queue.@Nullable Owner owner) {
        return owner instanceof SessionState session
                && session.own
                && OwnIds.isStanding(session.id)
                && session.subscriptions.isEmpty();
    }

    private static QueueInfo describe(Queue queue, StateContext step) {
        Queue.Owner owner = requireNonNull(queue.owner());
        String id = owner.name();
        QueueInfo.Kind kind = owner instanceof Group
                ? QueueInfo.Kind.GROUP
                : id.startsWith(OwnIds.BRIDGE)
                        ? QueueInfo.Kind.BRIDGE
                        : id.startsWith(OwnIds.FEED) ? QueueInfo.Kind.FEED : QueueInfo.Kind.CLIENT;
        double rate = rate(queue, step);
        return new QueueInfo(
                kind,
                OwnIds.isStanding(id) ? id.substring(id.indexOf('/') + 1) : id,
                isRemoved(owner),
                queue.size(),
                queue.bytes(),
                queue.growingMillis(step.nowMillis) / 1000,
                rate);
    }

    /** Warns when the store will be full within a month, and again whenever the time left has halved. */
    void check(StateContext step, Room room) {
        if (step.nowMillis < checkAtMillis) {
            return;
        }
        checkAtMillis = step.nowMillis + Math.max(1000, step.storedQueues.all().size() / QUEUES_PER_MILLI);
        StoreForecast forecast = of(step, room, NAMED_QUEUES);
        long seconds = forecast.secondsUntilFull().orElse(Long.MAX_VALUE);
        if (seconds <= HORIZON_SECONDS
                && forecast.secondsUntilRefusals().orElse(0) > 0
                && (seconds < warnedSeconds / 2 || step.nowMillis >= remindAtMillis)) {
            warnedSeconds = seconds;
            remindAtMillis = step.nowMillis + REMINDER_MILLIS;
            LOG.warn(
                    "At this rate the store will be full in {}, and messages will be refused in {}. Nobody empties these queues: {}",
                    words(seconds),
                    words(forecast.secondsUntilRefusals().orElseThrow()),
                    forecast.queues().stream().map(Forecasts::words).collect(Collectors.joining(", ")));
        }
    }

    /** Names a queue for the log. */
    static String words(Queue queue, StateContext step) {
        return words(describe(queue, step));
    }

    private static String words(QueueInfo queue) {
        String state = queue.removed()
                ? ", no longer configured"
                : queue.bytesPerSecond() > 0 ? ", %,.0f more bytes a second".formatted(queue.bytesPerSecond()) : "";
        return "%s %s (%,d messages, %,d bytes%s)"
                .formatted(queue.kind().word(), Text.quote(queue.name()), queue.messages(), queue.bytes(), state);
    }

    private static String words(long seconds) {
        Duration time = Duration.ofSeconds(seconds);
        if (time.toDays() >= 2) {
            return time.toDays() + " days";
        }
        return time.toHours() >= 2
                ? time.toHours() + " hours"
                : time.toMinutes() >= 2 ? time.toMinutes() + " minutes" : seconds + " s";
    }
}
