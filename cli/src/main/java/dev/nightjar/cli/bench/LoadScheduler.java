package dev.nightjar.cli.bench;

import dev.nightjar.internal.network.ClientLoop;
import java.time.Duration;
import java.util.List;

/** Decides when messages are published and subscriptions change. It runs on the client loop. */
final class LoadScheduler {
    private static final long MIN_TICK_NANOS = 20_000;

    private final Workload load;
    private final DeliveryStats stats;
    private final List<Publisher> publishers;
    private final List<Subscriber> subscribers;
    private boolean running;
    private long startNanos;
    private long churned;

    LoadScheduler(BenchContext context, List<Publisher> publishers, List<Subscriber> subscribers) {
        load = context.load();
        stats = context.stats();
        this.publishers = publishers;
        this.subscribers = subscribers;
    }

    void start(ClientLoop loop) {
        running = true;
        startNanos = System.nanoTime();
        publishers.forEach(publisher -> publisher.keepWindowFull(load.rate == 0));
        if (load.rate > 0 && !publishers.isEmpty()) {
            loop.every(Duration.ofNanos(Math.max(MIN_TICK_NANOS, 1_000_000_000L / load.rate / 2)), this::publishDue);
        }
        if (load.churn > 0) {
            loop.every(Duration.ofMillis(1), this::churnDue);
        }
    }

    void stop() {
        running = false;
        publishers.forEach(publisher -> publisher.keepWindowFull(false));
    }

    long behindSchedule() {
        return Math.max(0, due(load.rate) - stats.sent);
    }

    private long due(int perSecond) {
        return running ? (long) ((System.nanoTime() - startNanos) / 1e9 * perSecond) : 0;
    }

    /** A message is stamped with when it was due, so that a stall counts against every message that it delayed. */
    private void publishDue() {
        boolean hasRoom = true;
        for (long due = Math.min(due(load.rate), stats.sent + 100_000); hasRoom && stats.sent < due; ) {
            Publisher next = publishers.get((int) (stats.sent % publishers.size()));
            hasRoom = next.send(startNanos + (long) ((stats.sent + 1) * 1e9 / load.rate));
        }
    }

    private void churnDue() {
        for (long due = due(load.churn); churned < due; churned++) {
            subscribers.get((int) (churned % subscribers.size())).churn(churned);
        }
    }
}
