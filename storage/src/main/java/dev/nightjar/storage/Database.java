package dev.nightjar.storage;

import static java.util.Objects.requireNonNull;

import dev.nightjar.store.StoreException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import org.jspecify.annotations.Nullable;
import org.rocksdb.Checkpoint;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;
import org.rocksdb.Status;
import org.rocksdb.WriteBatch;
import org.rocksdb.WriteOptions;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The RocksDB handle, which the commit thread and the housekeeper share. It is never closed while either uses it. */
final class Database implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Database.class);
    /** Tables up to this size are read and checked in full before the broker starts. */
    private static final long CHECKED_AT_START_BYTES = 2L << 30;

    private final DataFolder folder;
    private final Tuning tuning;
    private final WriteOptions unsynced = new WriteOptions();
    private final ReadWriteLock lock = new ReentrantReadWriteLock();
    private @Nullable RocksDB rocks;
    private @Nullable SyncMark mark;
    private @Nullable Baton baton;
    private long beforeLastWrite;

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

    /** Reads and checks all of a copy of the database, and returns what is wrong with it. */
    static Optional<String> damageIn(Path copy) throws IOException {
        NativeLibrary.load();
        try (var tuning = new Tuning(1 << 20);
                RocksDB readOnly = RocksDB.openReadOnly(tuning.options, copy.toString())) {
            readOnly.verifyChecksum();
            return Optional.empty();
        } catch (RocksDBException e) {
            return Optional.of(String.valueOf(e.getMessage()));
        }
    }

    /** Looks for damage without changing anything. */
    void check() throws IOException {
        try (RocksDB readOnly =
                RocksDB.openReadOnly(tuning.options, folder.database().toString())) {
            if (readOnly.getLongProperty("rocksdb.total-sst-files-size") <= CHECKED_AT_START_BYTES) {
                readOnly.verifyChecksum();
            }
            SyncMark.check(folder, readOnly.getLatestSequenceNumber(), new Baton(readOnly).showsGap());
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
                        tuning.options.setCreateIfMissing(folder.isNew() || folder.isInCluster()),
                        folder.database().toString());
                baton = new Baton(rocks);
                beforeLastWrite = rocks.getLatestSequenceNumber();
                if (SyncMark.check(folder, beforeLastWrite, baton.showsGap())) {
                    LOG.warn(
                            "The last write to {} is incomplete and was dropped. If the disk lost it after its sync, it had been acknowledged.",
                            folder.path);
                }
                mark = new SyncMark(folder.syncMark(), beforeLastWrite);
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

    /** Gives up what the database holds, and opens it with what a copy does, or empty. */
    void resetTo(@Nullable Path copy) {
        exclusively(() -> {
            closeHandles();
            try {
                Disk.deleteTree(folder.database());
                Files.deleteIfExists(folder.syncMark());
                Disk.createPrivateFolder(folder.database());
                for (Path file : copy == null ? List.<Path>of() : Disk.list(copy)) {
                    Path target = folder.database().resolve(file.getFileName());
                    if (file.toString().endsWith(".sst")) {
                        Files.createLink(target, file);
                    } // Tables never change.
                    else {
                        Files.copy(file, target);
                    }
                }
            } catch (IOException e) {
                throw failure(e);
            }
            open();
        });
    }

    /** Makes a folder with a copy of the database, which takes little time or space. */
    void copyTo(Path target) {
        run(open -> {
            try (Checkpoint checkpoint = Checkpoint.create(open)) {
                checkpoint.createCheckpoint(target.toString());
            }
        });
    }

    /** Writes a batch without syncing. The estimate of deleted bytes goes with it, for {@link #garbageAtOpening()}. */
    void write(WriteBatch batch, long garbageBytes) {
        run(open -> {
            beforeLastWrite = open.getLatestSequenceNumber();
            requireNonNull(baton).pass(batch, beforeLastWrite, garbageBytes);
            open.write(unsynced, batch);
        });
    }

    long garbageAtOpening() {
        return requireNonNull(baton).carried();
    }

    void sync() {
        run(open -> {
            long sequence = open.getLatestSequenceNumber();
            open.syncWal();
            requireNonNull(mark).synced(beforeLastWrite, sequence);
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
        try (tuning;
                unsynced) {
            exclusively(this::closeHandles);
        }
    }
}
