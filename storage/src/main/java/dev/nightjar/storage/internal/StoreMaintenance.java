package dev.nightjar.storage.internal;

import dev.nightjar.internal.store.Pressure;
import dev.nightjar.internal.store.StoreException;
import dev.nightjar.storage.internal.journal.IoTask;
import java.io.IOException;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import org.rocksdb.RocksDB;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The store's background work: watches the disk, serves backup requests, and reclaims the space of deleted messages.
 * RocksDB alone would keep that space until enough new writes caused a compaction.
 */
final class StoreMaintenance implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(StoreMaintenance.class);
    private static final long ROUND_MILLIS = 200;
    private static final long QUIET_NANOS = TimeUnit.SECONDS.toNanos(2);
    private static final long BUSY_PAUSE_NANOS = TimeUnit.SECONDS.toNanos(30);
    private static final long WORTHWHILE_BYTES = 1 << 20;
    /** Compaction takes at most one part in this many of the time, unless space is short. */
    private static final int ONE_PART_IN = 10;

    private final IoTask serveBackups;
    private final DiskSpace space;
    private final Database database;
    private final WritePath writes;
    private final ScheduledExecutorService executor;
    private volatile long wroteAtNanos = System.nanoTime();
    private long compactedAtNanos = System.nanoTime();
    private long compactionNanos;

    StoreMaintenance(
            IoTask serveBackups,
            DiskSpace space,
            Database database,
            WritePath writes,
            ScheduledExecutorService executor) {
        this.serveBackups = serveBackups;
        this.space = space;
        this.database = database;
        this.writes = writes;
        this.executor = executor;
    }

    /** Returns three threads, so that checkpoints go on and the disk is watched during a long compaction. */
    static ScheduledExecutorService threads(ThreadFactory threads) {
        return Executors.newScheduledThreadPool(3, threads);
    }

    void start() {
        repeat(() -> {
            serveBackups.run();
            space.measure();
            space.adjustBallast(writes.pendingBytes());
        });
        repeat(this::reclaim);
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The rounds end with the executor.
    private void repeat(IoTask work) {
        executor.scheduleWithFixedDelay(() -> attempt(work), ROUND_MILLIS, ROUND_MILLIS, TimeUnit.MILLISECONDS);
    }

    void wrote() {
        wroteAtNanos = System.nanoTime();
    }

    private void reclaim() throws IOException {
        long began = System.nanoTime();
        boolean quiet = began - wroteAtNanos >= QUIET_NANOS;
        if (quiet
                && writes.journalBytes()
                        > (isShortOfSpace() ? space.writeLimits().journalBytes() / 4 : WORTHWHILE_BYTES)) {
            writes.shrink();
            space.measure();
        }
        if (isWorthCompacting(quiet, began - compactedAtNanos)) {
            try {
                compact();
            } finally {
                compactedAtNanos = System.nanoTime();
                compactionNanos = compactedAtNanos - began;
            }
        }
    }

    private void compact() throws IOException {
        long garbage = writes.garbageBytes();
        writes.shrink(); // The deletions must be in the tables first.
        database.run(RocksDB::compactRange);
        writes.compacted(garbage);
        space.measure();
    }

    private boolean isShortOfSpace() {
        return space.usage(writes).pressure(0).atLeast(Pressure.HIGH);
    }

    private boolean isWorthCompacting(boolean quiet, long sinceLastNanos) {
        long garbage = writes.garbageBytes();
        if (isShortOfSpace()) {
            return garbage > 0
                    && (garbage >= space.tableBytes() / 64 || sinceLastNanos >= BUSY_PAUSE_NANOS)
                    && sinceLastNanos >= compactionNanos;
        }
        return garbage >= Math.max(WORTHWHILE_BYTES, space.tableBytes() / 8)
                && sinceLastNanos >= Math.max(ONE_PART_IN * compactionNanos, quiet ? 0 : BUSY_PAUSE_NANOS);
    }

    /** A store that is really broken also fails its next commit, which is where that is reported. */
    private static void attempt(IoTask work) {
        try {
            work.run();
        } catch (IOException | StoreException e) {
            LOG.debug("Store maintenance failed, and will be tried again", e);
        } catch (RuntimeException | Error e) {
            LOG.error("Store maintenance failed unexpectedly, and will be tried again", e);
        }
    }

    @Override
    public void close() {
        executor.shutdown();
        try {
            while (!executor.awaitTermination(1, TimeUnit.MINUTES)) {
                LOG.warn("Still waiting for the store's maintenance to end");
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
