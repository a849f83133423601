package dev.nightjar.connectors;

import dev.nightjar.Admin;
import dev.nightjar.DeadLetters;
import dev.nightjar.Nightjar;
import dev.nightjar.admin.SessionInfo;
import dev.nightjar.api.Feed;
import dev.nightjar.util.Backoff;
import dev.nightjar.util.Text;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Delivers the messages of one durable queue to a webhook, at least once. It has its own thread and only one request
 * in flight, which preserves their order.
 */
public final class Route implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Route.class);
    private static final long BATCH_BYTES = 512 << 10;
    private static final long FIRST_RETRY_MILLIS = 100;
    private static final long STOP_MILLIS = 2000;

    /**
     * A route's state. The counters of messages and attempts begin at 0 when the route starts.
     *
     * @param name the route's name
     * @param filters its topic filters
     * @param address the webhook's scheme, host and port
     * @param problem why the last attempt failed, or null if it succeeded
     * @param queued the messages that wait for delivery
     * @param delivered the messages that the webhook accepted
     * @param deadLetters the messages that the webhook rejected
     * @param failedAttempts the attempts that had to be retried
     * @param paused whether it is set to deliver nothing
     */
    public record Status(
            String name,
            List<String> filters,
            String address,
            @Nullable String problem,
            long queued,
            long delivered,
            long deadLetters,
            long failedAttempts,
            boolean paused) {}

    private final RouteConfig config;
    private final Admin admin;
    private final Feed feed;
    private final WebhookSink sink;
    private final DeadLetters deadLetters;
    private final DeadLetterWriter deadLetterWriter;
    private final Backoff backoff;
    private final Thread thread;
    private final CountDownLatch closing = new CountDownLatch(1);
    private final LongAdder delivered = new LongAdder();
    private final LongAdder rejected = new LongAdder();
    private final LongAdder failedAttempts = new LongAdder();
    private volatile @Nullable String problem;
    /** Halves when a batch is rejected, to isolate the bad message, and doubles again after each success. */
    private int batchSize;

    /**
     * Starts a route on a broker that was built with {@link RouteConfig#addTo}, or has been given {@link RouteConfig#toFeed}.
     *
     * @throws IllegalArgumentException if the webhook's URL or headers are not valid
     */
    public Route(RouteConfig config, Nightjar broker) {
        this.config = config;
        admin = broker.admin();
        sink = new WebhookSink(config.webhook(), Admin.feedId(name()));
        feed = broker.feed(name());
        deadLetters = admin.deadLettersOfFeed(name(), config.deadLetterTopic());
        deadLetterWriter =
                new DeadLetterWriter(config, sink, deadLetters, broker.sender("dead_letters", Runnable::run));
        backoff = new Backoff(FIRST_RETRY_MILLIS, config.longestRetry().toMillis());
        batchSize = sink.maxBatchSize();
        thread = new Thread(this::run, "nightjar-route-" + name());
        if (!config.paused()) {
            thread.start();
        }
    }

    private void run() {
        try {
            List<Feed.Entry> entries = feed.peek(batchSize, BATCH_BYTES);
            while (!entries.isEmpty()) {
                deliver(entries);
                entries = feed.peek(batchSize, BATCH_BYTES);
            }
        } catch (InterruptedException e) {
            LOG.debug("The route {} stopped in the middle of a request", Text.quote(name()));
        }
    }

    private void deliver(List<Feed.Entry> entries) throws InterruptedException {
        try {
            WebhookSink.Result result = sink.send(entries);
            if (result instanceof WebhookSink.Failed failure) {
                backOff(failure.problem(), failure.retryAfter());
            } else if (result instanceof WebhookSink.Rejected rejection) {
                onRejected(entries, rejection.status());
            } else {
                delivered.add(entries.size());
                batchSize = Math.min(2 * batchSize, sink.maxBatchSize());
                acknowledge(entries.size());
            }
        } catch (RuntimeException | Error e) {
            backOff("the broker failed: " + Text.quote(e.toString()), Duration.ZERO);
        }
    }

    private void onRejected(List<Feed.Entry> entries, int status) {
        if (entries.size() > 1) {
            batchSize = entries.size() / 2;
            return;
        }
        deadLetterWriter.add(entries.getFirst(), status);
        rejected.increment();
        if (Long.bitCount(rejected.sum()) == 1) {
            LOG.warn(
                    "The route {} had an event rejected with status {}; dead letters at {} so far: {}",
                    Text.quote(name()),
                    status,
                    Text.quote(config.deadLetterTopic()),
                    rejected.sum());
        }
        acknowledge(1);
    }

    private void acknowledge(int count) {
        feed.acknowledge(count);
        backoff.reset();
        if (problem != null) {
            LOG.info("The route {} is delivering again", Text.quote(name()));
            problem = null;
        }
    }

    private void backOff(String why, Duration atLeast) throws InterruptedException {
        failedAttempts.increment();
        (why.equals(problem) ? LOG.atDebug() : LOG.atWarn())
                .log("The route {} cannot deliver to {} and will retry: {}", Text.quote(name()), sink.address(), why);
        problem = why;
        closing.await(Math.max(atLeast.toMillis(), backoff.nextMillis()), TimeUnit.MILLISECONDS);
    }

    /** Returns the route's name. */
    public String name() {
        return config.name();
    }

    /** Returns the stored messages that the webhook rejected. */
    public DeadLetters deadLetters() {
        return deadLetters;
    }

    /** Returns the current state. It blocks while the broker looks up the length of the queue. */
    public Status status() {
        long queued =
                admin.session(Admin.feedId(name())).map(SessionInfo::queued).orElse(0L);
        return new Status(
                name(),
                config.filters(),
                sink.address(),
                problem,
                queued,
                delivered.sum(),
                rejected.sum(),
                failedAttempts.sum(),
                config.paused());
    }

    /** Stops delivering, and keeps the queue. A request in flight gets two seconds to finish. */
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
        sink.close();
        feed.close();
        deadLetterWriter.close();
    }
}
