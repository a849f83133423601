package dev.nightjar.internal.state;

import static java.util.Objects.requireNonNull;

import dev.nightjar.admin.QueueInfo;
import dev.nightjar.admin.StoreForecast;
import dev.nightjar.internal.queue.Queue;
import dev.nightjar.internal.queue.QueueStore;
import dev.nightjar.internal.store.Pressure;
import dev.nightjar.internal.store.StoreUsage;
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

    private final Commit commit;
    private final QueueStore queues;
    private long checkAtMillis;
    private long remindAtMillis;
    private long warnedSeconds = Long.MAX_VALUE;

    Forecasts(Commit commit, QueueStore queues) {
        this.commit = commit;
        this.queues = queues;
    }

    StoreForecast forecast(StoreUsage usage, int maxQueues) {
        var removed = new ArrayList<Queue>();
        var fastest = new PriorityQueue<Queue>(
                Comparator.<Queue>comparingDouble(this::rate).thenComparingLong(Queue::bytes));
        double total = 0;
        for (Queue queue : queues.all()) {
            double rate = rate(queue);
            total += rate;
            if (queue.size() > 0 && isRemoved(queue.owner())) {
                removed.add(queue);
            } else if (rate > 0 || isRefusing(queue)) {
                fastest.add(queue);
                if (fastest.size() > maxQueues) {
                    fastest.remove();
                }
            }
        }
        // Queues count a shared body in full and uncompressed, and the store does neither.
        double storedShare = Math.min(1, (double) usage.usedBytes() / Math.max(1, queues.bytes()));
        return new StoreForecast(
                usage.usedBytes(),
                usage.capacityBytes(),
                total * storedShare,
                Stream.concat(fastest.stream().sorted(fastest.comparator().reversed()), removed.stream())
                        .map(this::describe)
                        .toList());
    }

    private double rate(Queue queue) {
        long millis = queue.growingMillis(commit.nowMillis());
        return millis < GROWING_MILLIS || queue.owner() == null || isRemoved(queue.owner()) || isRefusing(queue)
                ? 0
                : 1000.0 * queue.grownBytes() / millis;
    }

    /** A queue that causes refusals has stopped growing, but the operator must still hear of it. */
    private boolean isRefusing(Queue queue) {
        return queues.pressure().atLeast(Pressure.HIGH) && queue.owner() != null && queues.isLarge(queue);
    }

    private static boolean isRemoved(Queue.@Nullable Owner owner) {
        return owner instanceof SessionState session && session.kind.isConfigured() && session.subscriptions.isEmpty();
    }

    private QueueInfo describe(Queue queue) {
        Queue.Owner owner = requireNonNull(queue.owner());
        String name = owner.name();
        QueueInfo.Kind kind = owner instanceof Group ? QueueInfo.Kind.GROUP : QueueInfo.Kind.CLIENT;
        if (owner instanceof SessionState session && session.kind.isConfigured()) {
            name = session.kind.nameIn(name);
            kind = session.isFeed() ? QueueInfo.Kind.FEED : QueueInfo.Kind.BRIDGE;
        }
        long growingSeconds = queue.growingMillis(commit.nowMillis()) / 1000;
        return new QueueInfo(kind, name, isRemoved(owner), queue.size(), queue.bytes(), growingSeconds, rate(queue));
    }

    /** Warns when the store will be full within a month, and again whenever the time left has halved. */
    void check(StoreUsage usage) {
        if (commit.nowMillis() < checkAtMillis) {
            return;
        }
        checkAtMillis = commit.nowMillis() + Math.max(1000, queues.all().size() / QUEUES_PER_MILLI);
        StoreForecast forecast = forecast(usage, NAMED_QUEUES);
        long seconds = forecast.secondsUntilFull().orElse(Long.MAX_VALUE);
        if (seconds <= HORIZON_SECONDS
                && forecast.secondsUntilRefusals().orElse(0) > 0
                && (seconds < warnedSeconds / 2 || commit.nowMillis() >= remindAtMillis)) {
            warnedSeconds = seconds;
            remindAtMillis = commit.nowMillis() + REMINDER_MILLIS;
            LOG.warn(
                    "At this rate the store will be full in {}, and messages will be refused in {}. Nobody empties these queues: {}",
                    format(seconds),
                    format(forecast.secondsUntilRefusals().orElseThrow()),
                    forecast.queues().stream().map(queue -> format(queue)).collect(Collectors.joining(", ")));
        }
    }

    /** Describes a queue for a log message. */
    String format(Queue queue) {
        return format(describe(queue));
    }

    private static String format(QueueInfo queue) {
        String state = queue.removed()
                ? ", no longer configured"
                : queue.bytesPerSecond() > 0 ? ", %,.0f more bytes a second".formatted(queue.bytesPerSecond()) : "";
        return "%s %s (%,d messages, %,d bytes%s)"
                .formatted(queue.kind().word(), Text.quote(queue.name()), queue.messages(), queue.bytes(), state);
    }

    private static String format(long seconds) {
        Duration time = Duration.ofSeconds(seconds);
        if (time.toDays() >= 2) {
            return time.toDays() + " days";
        }
        return time.toHours() >= 2
                ? time.toHours() + " hours"
                : time.toMinutes() >= 2 ? time.toMinutes() + " minutes" : seconds + " s";
    }
}
