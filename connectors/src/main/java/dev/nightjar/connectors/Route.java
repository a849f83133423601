package dev.nightjar.connectors;

import dev.nightjar.Admin;
import dev.nightjar.DeadLetters;
import dev.nightjar.Nightjar;
import dev.nightjar.admin.SessionInfo;
import dev.nightjar.api.Feed;
import dev.nightjar.util.Text;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Works off one feed on a thread of its own. Only one request is under way at a time, which keeps the order. */
public final class Route implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Route.class);
    private static final long BATCH_BYTES = 512 << 10;
    private static final long FIRST_RETRY_MILLIS = 100;
    private static final long STOP_MILLIS = 2000;

    /** What a route has done since the start. Its problem is null while it has none. */
    public record Status(
            String name,
            List<String> filters,
            String address,
            @Nullable String problem,
            long queued,
            long delivered,
            long deadLetters,
            long failedAttempts) {}

    private final RouteConfig plan;
    private final Admin admin;
    private final Feed feed;
    private final DeadLetterWriter rejections;
    private final Thread thread;
    private final CountDownLatch closing = new CountDownLatch(1);
    private final LongAdder delivered = new LongAdder();
    private final LongAdder deadLetters = new LongAdder();
    private final LongAdder failedAttempts = new LongAdder();
    private volatile @Nullable String problem;
    private long retryMillis = FIRST_RETRY_MILLIS;

    /** Halves when a batch is rejected, until the bad event stands alone, and doubles again after each success. */
    private int batchEvents;

    public Route(RouteConfig plan, Nightjar broker) {
        this.plan = plan;
        admin = broker.admin();
        feed = broker.feed(plan.name);
        rejections = new DeadLetterWriter(plan, broker);
        batchEvents = plan.batchEvents;
        thread = new Thread(this::run, "nightjar-route-" + plan.name);
        thread.start();
    }

    private void run() {
        try {
            List<Feed.Entry> entries = feed.peek(batchEvents, BATCH_BYTES);
            while (!entries.isEmpty()) {
                attempt(entries);
                entries = feed.peek(batchEvents, BATCH_BYTES);
            }
        } catch (InterruptedException e) {
            LOG.debug("The route {} stopped in the middle of a request", Text.quote(plan.name));
        }
    }

    private void attempt(List<Feed.Entry> entries) throws InterruptedException {
        try {
            Optional<CloudEventEncoder.Parcel> parcel = plan.pack(plan.mode, entries);
            WebhookSink.Answer answer = parcel.isPresent() ? plan.webhook.post(parcel.get()) : new WebhookSink.Rejected(0);
            if (answer instanceof WebhookSink.Failed failed) {
                await(failed.problem(), failed.retryAfter());
            } else if (answer instanceof WebhookSink.Rejected rejected) {
                reject(entries, rejected.status());
            } else {
                delivered.add(entries.size());
                batchEvents = Math.min(2 * batchEvents, plan.batchEvents);
                finish(entries.size());
            }
        } catch (RuntimeException | Error e) {
            await("the broker is in trouble: " + Text.quote(e.toString()), Duration.ZERO);
        }
    }

    private void reject(List<Feed.Entry> entries, int status) {
        if (entries.size() > 1) {
            batchEvents = entries.size() / 2;
            return;
        }
        rejections.add(entries.get(0), status);
        deadLetters.increment();
        if (Long.bitCount(deadLetters.sum()) == 1) {
            LOG.warn(
                    "The route {} had an event rejected with status {}; dead letters at {} so far: {}",
                    Text.quote(plan.name),
                    status,
                    Text.quote(plan.deadLetterTopic),
                    deadLetters.sum());
        }
        finish(1);
    }

    private void finish(int count) {
        feed.acknowledge(count);
        retryMillis = FIRST_RETRY_MILLIS;
        if (problem != null) {
            LOG.info("The route {} works again", Text.quote(plan.name));
            problem = null;
        }
    }

    private void await(String why, Duration atLeast) throws InterruptedException {
        failedAttempts.increment();
        (why.equals(problem) ? LOG.atDebug() : LOG.atWarn())
                .log("The route {} waits for {}: {}", Text.quote(plan.name), plan.webhook.address(), why);
        problem = why;
        long millis =
                Math.max(atLeast.toMillis(), ThreadLocalRandom.current().nextLong(retryMillis / 2, retryMillis + 1));
        retryMillis = Math.min(2 * retryMillis, plan.longestRetry.toMillis());
        closing.await(millis, TimeUnit.MILLISECONDS);
    }

    public String name() {
        return plan.name;
    }

    public DeadLetters deadLetters() {
        return rejections.stored;
    }

    /** Asks the broker, and so blocks. */
    public Status status() {
        return new Status(
                plan.name,
                plan.filters,
                plan.webhook.address(),
                problem,
                admin.session(Admin.feedId(plan.name)).map(SessionInfo::queued).orElse(0L),
                delivered.sum(),
                deadLetters.sum(),
                failedAttempts.sum());
    }

    /** Gives a request that is under way a moment to finish, so that it need not be repeated. */
    @Override
    public void close() {
        feed.stop();
        closing.countDown();
        try {
            thread.join(STOP_MILLIS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        thread.interrupt();
        plan.webhook.close();
        feed.close();
        rejections.close();
    }
}
