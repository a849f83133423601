package dev.nightjar.storage;

import dev.nightjar.internal.store.Store;
import dev.nightjar.internal.store.StoreException;
import dev.nightjar.storage.journal.DamageException;
import dev.nightjar.util.Disk;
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
import org.rocksdb.FlushOptions;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;
import org.rocksdb.Status;
import org.rocksdb.WriteBatch;
import org.rocksdb.WriteOptions;

/** The tables, on RocksDB without its log. The handle is never closed while a thread uses it. */
final class Database implements Tables, AutoCloseable {

    /** Tables up to this size are read and checked in full before the broker starts. */
    private static final long CHECKED_AT_START_BYTES = 2L << 30;

    private static final int BATCH_BYTES = 1 << 20;

    private final DataFolder folder;
    private final Tuning tuning;
    private final WriteOptions unlogged = new WriteOptions().setDisableWAL(true);
    private final ReadWriteLock lock = new ReentrantReadWriteLock();
    private @Nullable RocksDB rocks;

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
        ReusedLogs.cutStaleTails(copy);
        try (var tuning = new Tuning(1 << 20);
                RocksDB readOnly = RocksDB.openReadOnly(tuning.options, copy.toString())) {
            readOnly.verifyChecksum();
            return Optional.empty();
        } catch (RocksDBException e) {
            return Optional.of(String.valueOf(e.getMessage()));
        }
    }

    /** Looks for damage, and asks a question, without changing anything that is in use. */
    <T> T check(Use<T> question) throws IOException {
        ReusedLogs.cutStaleTails(folder.database());
        try (RocksDB readOnly =
                RocksDB.openReadOnly(tuning.options, folder.database().toString())) {
            if (readOnly.getLongProperty("rocksdb.total-sst-files-size") <= CHECKED_AT_START_BYTES) {
                readOnly.verifyChecksum();
            }
            return question.with(readOnly);
        } catch (RocksDBException e) {
            boolean unreadable = e.getStatus() != null
                    && e.getStatus().getCode() == Status.Code.IOError
                    && String.valueOf(e.getMessage()).contains("Permission denied");
            throw unreadable ? failure(e) : DataFolder.damaged(folder.path, String.valueOf(e.getMessage()));
        }
    }

    static CheckpointMark markIn(RocksDB rocks) throws RocksDBException {
        return CheckpointMark.parse(rocks.get(CheckpointMark.KEY));
    }

    /** Opens the database, closing it first if it is open. RocksDB syncs whatever it recovers. */
    void open() {
        exclusively(() -> {
            closeHandle();
            try {
                rocks = RocksDB.open(
                        tuning.options.setCreateIfMissing(folder.isNew() || folder.isInCluster()),
                        folder.database().toString());
            } catch (RocksDBException e) {
                throw failure(e);
            }
        });
    }

    /** Gives up what the database holds, and opens it with what a copy does, or empty. */
    void resetTo(@Nullable Path copy) {
        exclusively(() -> {
            closeHandle();
            try {
                Disk.deleteTree(folder.database());

                Disk.createPrivateFolder(folder.database());
                for (Path file : copy == null ? List.<Path>of() : Disk.list(copy)) {
                    Path target = folder.database().resolve(file.getFileName());
                    if (file.toString().endsWith(".sst")) {
                        Files.createLink(target, file); // Tables never change.
                    } else {
                        Files.copy(file, target);
                    }
                }
                ReusedLogs.cutStaleTails(folder.database());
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

    @Override
    public byte @Nullable [] get(byte[] key) {
        byte[] value = this.<byte @Nullable []>call(open -> open.get(key));
        return value == null ? null : Format1.unpack(key, value);
    }

    @Override
    public Store.Cursor scan(byte[] from, byte[] to) {
        return RocksCursor.open(this, from, to);
    }

    @Override
    public void write(List<Row> rows) {
        run(open -> {
            try (var batch = new WriteBatch()) {
                long bytes = 0;
                for (Row row : rows) {
                    if (bytes >= BATCH_BYTES) {
                        open.write(unlogged, batch);
                        batch.clear();
                        bytes = 0;
                    }
                    byte[] value = row.value();
                    if (value == null) {
                        batch.delete(row.key());
                    } else {
                        batch.put(row.key(), value);
                        bytes += value.length;
                    }
                }
                open.write(unlogged, batch);
            }
        });
    }

    @Override
    public void flush() {
        run(open -> {
            try (var options = new FlushOptions().setWaitForFlush(true).setAllowWriteStall(true)) {
                open.flush(options);
            }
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

    StoreException failure(Throwable cause) {
        if (cause instanceof DamageException) {
            return DataFolder.damaged(folder.path, String.valueOf(cause.getMessage()));
        }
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

    private void closeHandle() {
        try (RocksDB closing = rocks) {
            rocks = null;
        }
    }

    @Override
    public void close() {
        try (tuning;
                unlogged) {
            exclusively(this::closeHandle);
        }
    }
}
