package dev.nightjar.storage;

import dev.nightjar.internal.store.Pressure;
import dev.nightjar.internal.store.StoreException;
import dev.nightjar.storage.journal.IoTask;
import java.io.IOException;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import org.rocksdb.RocksDB;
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

    private final RocksStore store;
    private final Space space;
    private final Database database;
    private final WritePath writes;
    private final ScheduledExecutorService executor;
    private volatile long wroteAtNanos = System.nanoTime();
    private long compactedAtNanos = System.nanoTime();
    private long compactionNanos;

    Housekeeper(RocksStore store, Space space, Database database, WritePath writes, ScheduledExecutorService executor) {
        this.store = store;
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
            store.snapshots.serveRequests(store::copyTo);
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
                && store.journalBytes()
                        > (isShortOfRoom() ? space.writeLimits().journalBytes() / 4 : WORTHWHILE_BYTES)) {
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

    private boolean isShortOfRoom() {
        return store.room().pressure(0).atLeast(Pressure.HIGH);
    }

    private boolean isWorthCompacting(boolean quiet, long sinceLastNanos) {
        long garbage = writes.garbageBytes();
        if (isShortOfRoom()) {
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
            LOG.debug("Housekeeping failed, and will be tried again", e);
        } catch (RuntimeException | Error e) {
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
