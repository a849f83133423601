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
 * One event loop's connections. When memory runs out, it closes idle ones, longest idle first. A connection is idle
 * while the server waits for the caller to send a request, finish one, or read a response.
 */
final class HttpConnections implements ConnectionMeter.Evictor {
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

    @Override
    public void setIdle(ConnectionMeter meter, boolean isIdle) {
        idle.remove(meter);
        if (isIdle) {
            meter.activeAtNanos = System.nanoTime();
            idle.add(meter);
        }
    }

    @Override
    public void evictIfExhausted() {
        while (budget.isExhausted() && !idle.isEmpty()) {
            evictOldest();
        }
    }

    /** Once half of the budget is used, closes the connections that have been idle for a while. */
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
            LOG.warn("Closing idle HTTP connections, because HTTP has used much of its share of the heap");
        }
    }
}
