package dev.nightjar.storage;

import static java.util.Objects.requireNonNull;

import dev.nightjar.store.StoreException;
import java.io.IOException;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import org.jspecify.annotations.Nullable;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;
import org.rocksdb.Status;

/** The RocksDB handle, which the commit thread and the housekeeper share. It is never closed while either uses it. */
final class Database implements AutoCloseable {
    /** Tables up to this size are read and checked in full before the broker starts. */
    private static final long CHECKED_AT_START_BYTES = 4L << 30;

    private final DataFolder folder;
    private final Tuning tuning;
    private final ReadWriteLock lock = new ReentrantReadWriteLock();
    private @Nullable RocksDB rocks;
    private @Nullable SyncMark mark;

    /** Something done with the open database. */
    interface Use<T extends @Nullable Object> {
        T with(RocksDB rocks) throws RocksDBException, IOException;
    }

    /** Like {@link Use}, without a result. */
    interface Action {
        void with(RocksDB rocks) throws RocksDBException, IOException;
    }

    Database(DataFolder folder, long bufferBytes) {
        this.folder = folder;
        tuning = new Tuning(bufferBytes);
    }

    /** Looks for damage without changing anything. */
    void check() throws IOException {
        try (RocksDB readOnly =
                RocksDB.openReadOnly(tuning.options, folder.database().toString())) {
            SyncMark.check(folder, readOnly.getLatestSequenceNumber());
            if (readOnly.getLongProperty("rocksdb.total-sst-files-size") <= CHECKED_AT_START_BYTES) {
                readOnly.verifyChecksum();
            }
        } catch (RocksDBException e) {
            boolean unreadable = e.getStatus() != null
                    && e.getStatus().getCode() == Status.Code.IOError
                    && String.valueOf(e.getMessage()).contains("Permission denied");
            throw unreadable ? failure(e) : DataFolder.damaged(folder.path, String.valueOf(e.getMessage()));
        }
    }

    /** Opens the database, closing it first if it is open. RocksDB syncs whatever it recovers. */
    void open() {
        exclusively(() -> {
            closeHandles();
            try {
                rocks = RocksDB.open(
                        tuning.options.setCreateIfMissing(folder.isNew()),
                        folder.database().toString());
                SyncMark.check(folder, rocks.getLatestSequenceNumber());
                mark = new SyncMark(folder.syncMark(), rocks.getLatestSequenceNumber());
            } catch (RocksDBException | IOException | StoreException e) {
                closeHandles();
                throw failure(e);
            }
        });
    }

    /** Opens the database anew without losing a write, which is the only way to be rid of its spare logs. */
    void dropSpareLogs() {
        exclusively(() -> {
            sync();
            open();
        });
    }

    void sync() {
        run(open -> {
            long sequence = open.getLatestSequenceNumber();
            open.syncWal();
            requireNonNull(mark).synced(sequence);
        });
    }

    void run(Action action) {
        call(open -> {
            action.with(open);
            return true;
        });
    }

    <T extends @Nullable Object> T call(Use<T> use) {
        Lock held = hold();
        try {
            if (rocks == null) {
                throw new StoreException("the store in " + folder.path + " is not open");
            }
            return use.with(rocks);
        } catch (RocksDBException | IOException e) {
            throw failure(e);
        } finally {
            held.unlock();
        }
    }

    /** Keeps the database open until the returned lock is released. */
    Lock hold() {
        Lock shared = lock.readLock();
        shared.lock();
        return shared;
    }

    StoreException failure(Exception cause) {
        return cause instanceof StoreException known
                ? known
                : new StoreException("the store in " + folder.path + " failed: " + cause.getMessage(), cause);
    }

    /** Stops flushes and compactions, so that whoever waits for one lets go. Only opening or closing may follow. */
    void interrupt() {
        Lock held = hold();
        try {
            if (rocks != null) {
                rocks.cancelAllBackgroundWork(false);
            }
        } finally {
            held.unlock();
        }
    }

    private void exclusively(Runnable change) {
        lock.writeLock().lock();
        try {
            change.run();
        } finally {
            lock.writeLock().unlock();
        }
    }

    private void closeHandles() {
        try (RocksDB closingRocks = rocks;
                SyncMark closingMark = mark) {
            rocks = null;
            mark = null;
        } catch (IOException e) {
            throw failure(e);
        }
    }

    @Override
    public void close() {
        try (tuning) {
            exclusively(this::closeHandles);
        }
    }
}
