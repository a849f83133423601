package dev.nightjar.server.http;

import dev.nightjar.util.LogThrottle;
import io.vertx.core.http.HttpConnection;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One thread's connections. When memory runs out, it closes the idle ones, longest idle first. Idle are all that wait for their
 * caller: to send a request, to finish one, or to read an answer.
 */
final class HttpConnections {
    private static final Logger LOG = LoggerFactory.getLogger(HttpConnections.class);
    private static final long IDLE_TIMEOUT_NANOS = TimeUnit.SECONDS.toNanos(5);

    private final HttpBudget budget;
    private final Map<HttpConnection, ConnectionMeter> meters = new HashMap<>();
    private final Set<ConnectionMeter> idle = new LinkedHashSet<>();
    private final LogThrottle warnings = new LogThrottle(TimeUnit.MINUTES.toMillis(1));

    HttpConnections(HttpBudget budget) {
        this.budget = budget;
    }

    void add(HttpConnection connection) {
        var meter = new ConnectionMeter(connection, this, budget);
        meters.put(connection, meter);
        setIdle(meter, true);
        evictIfExhausted();
    }

    void remove(HttpConnection connection) {
        Optional.ofNullable(meters.remove(connection)).ifPresent(ConnectionMeter::onClosed);
    }

    /** Returns null for a connection that has been closed. */
    @Nullable
    ConnectionMeter meterOf(HttpConnection connection) {
        return meters.get(connection);
    }

    void setIdle(ConnectionMeter meter, boolean isIdle) {
        idle.remove(meter);
        if (isIdle) {
            meter.activeAtNanos = System.nanoTime();
            idle.add(meter);
        }
    }

    void evictIfExhausted() {
        while (budget.isExhausted() && !idle.isEmpty()) {
            evictOldest();
        }
    }

    /** Makes room early, at the cost of those that have been idle for a while. */
    void sweep() {
        while (budget.isHalfUsed(0)
                && !idle.isEmpty()
                && System.nanoTime() - idle.iterator().next().activeAtNanos >= IDLE_TIMEOUT_NANOS) {
            evictOldest();
        }
    }

    private void evictOldest() {
        idle.iterator().next().evict();
        if (warnings.allowsNow()) {
            LOG.warn("Idle HTTP connections are closed, because HTTP has used much of its share of the heap");
        }
    }
}
