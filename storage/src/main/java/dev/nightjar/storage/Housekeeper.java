package dev.nightjar.storage;

import dev.nightjar.store.Pressure;
import dev.nightjar.store.StoreException;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The store's background work: watches the disk, takes snapshots for backups, and gets the space of deleted messages
 * back. RocksDB alone would keep that space until enough new writes pushed the deletions down to it.
 */
final class Housekeeper implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Housekeeper.class);
    private static final long ROUND_MILLIS = 200;
    private static final long QUIET_NANOS = TimeUnit.SECONDS.toNanos(2);
    private static final long BUSY_PAUSE_NANOS = TimeUnit.SECONDS.toNanos(30);
    private static final long WORTHWHILE_BYTES = 1 << 20;
    /** Compacting takes at most this share of the time, unless room is short. */
    private static final int ONE_PART_IN = 10;

    final Snapshots snapshots;

    private final Space space;
    private final Database database;
    private final ScheduledExecutorService executor;
    private final AtomicLong garbageBytes = new AtomicLong();
    private volatile long wroteAtNanos = System.nanoTime();
    private long compactedAtNanos = System.nanoTime();
    private long compactionNanos;
    private boolean logsAreSpare;

    @SuppressWarnings("FutureReturnValueIgnored") // The rounds end with the executor.
    Housekeeper(DataFolder folder, Space space, Database database, ThreadFactory threads) {
        this.space = space;
        this.database = database;
        garbageBytes.set(database.garbageAtOpening());
        snapshots = new Snapshots(folder.snapshots());
        // Two threads, so that the disk is watched during a long compaction.
        executor = Executors.newScheduledThreadPool(2, threads);
        executor.scheduleWithFixedDelay(
                () -> attempt(rocks -> {
                    snapshots.serveRequests(rocks);
                    space.measure();
                    space.adjustBallast();
                }),
                ROUND_MILLIS,
                ROUND_MILLIS,
                TimeUnit.MILLISECONDS);
        executor.scheduleWithFixedDelay(this::reclaim, ROUND_MILLIS, ROUND_MILLIS, TimeUnit.MILLISECONDS);
    }

    /** Returns the estimate of what has been deleted and not got back. Any write may replace something, so it counts too. */
    long wrote(long freedBytes) {
        wroteAtNanos = System.nanoTime();
        return garbageBytes.addAndGet(freedBytes + 1);
    }

    private void reclaim() {
        long began = System.nanoTime();
        boolean quiet = began - wroteAtNanos >= QUIET_NANOS;
        if (isWorthCompacting(quiet, began - compactedAtNanos)) {
            long garbage = garbageBytes.get();
            attempt(rocks -> {
                rocks.compactRange();
                garbageBytes.addAndGet(-garbage);
                space.measure();
            });
            compactedAtNanos = System.nanoTime();
            compactionNanos = compactedAtNanos - began;
            logsAreSpare = true;
        }
        boolean logsMatter = quiet
                || (space.room().pressure(0).atLeast(Pressure.HIGH) && space.logBytes() > 4 * space.bufferBytes());
        if (logsAreSpare && logsMatter) {
            logsAreSpare = false;
            if (space.logBytes() > WORTHWHILE_BYTES) {
                attempt(() -> {
                    database.dropSpareLogs();
                    space.measure();
                });
            }
        }
    }

    private boolean isWorthCompacting(boolean quiet, long sinceLastNanos) {
        long garbage = garbageBytes.get();
        if (space.room().pressure(0).atLeast(Pressure.HIGH)) {
            return garbage > 0
                    && (garbage >= space.usedBytes() / 64 || sinceLastNanos >= BUSY_PAUSE_NANOS)
                    && sinceLastNanos >= compactionNanos;
        }
        return garbage >= Math.max(WORTHWHILE_BYTES, (space.usedBytes() - space.logBytes()) / 8)
                && sinceLastNanos >= Math.max(ONE_PART_IN * compactionNanos, quiet ? 0 : BUSY_PAUSE_NANOS);
    }

    private void attempt(Database.Action action) {
        attempt(() -> database.run(action));
    }

    /** A store that is really broken also fails its next commit, which is where that is reported. */
    private static void attempt(Runnable work) {
        try {
            work.run();
        } catch (StoreException e) {
            LOG.debug("Housekeeping failed, and will be tried again", e);
        } catch (RuntimeException | OutOfMemoryError e) {
            LOG.error("Housekeeping failed unexpectedly, and will be tried again", e);
        }
    }

    @Override
    public void close() {
        executor.shutdown();
        try {
            while (!executor.awaitTermination(1, TimeUnit.MINUTES)) {
                LOG.warn("Still waiting for the store's housekeeping to end");
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
