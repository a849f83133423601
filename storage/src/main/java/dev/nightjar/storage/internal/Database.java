package dev.nightjar.storage.internal;

import dev.nightjar.internal.store.Store;
import dev.nightjar.internal.store.StoreException;
import dev.nightjar.storage.internal.journal.DamageException;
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
import org.rocksdb.FlushOptions;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;
import org.rocksdb.Status;
import org.rocksdb.WriteBatch;
import org.rocksdb.WriteOptions;

/** The tables, kept in RocksDB with its write-ahead log off. The handle is never closed while a thread uses it. */
final class Database implements Tables, AutoCloseable {

    /** Tables up to this size are read and checked in full before the broker starts. */
    private static final long CHECKED_AT_START_BYTES = 2L << 30;

    private static final int BATCH_BYTES = 1 << 20;

    private final DataDirectory directory;
    private final RocksOptions rocksOptions;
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

    Database(DataDirectory directory, long bufferBytes) {
        this.directory = directory;
        rocksOptions = new RocksOptions(bufferBytes);
    }

    /** Reads and checks all of a copy of the database, and returns what is wrong with it. */
    static Optional<String> damageIn(Path copy) throws IOException {
        NativeLibrary.load();
        ReusedLogs.cutStaleTails(copy);
        try (var rocksOptions = new RocksOptions(1 << 20);
                RocksDB readOnly = RocksDB.openReadOnly(rocksOptions.options, copy.toString())) {
            readOnly.verifyChecksum();
            return Optional.empty();
        } catch (RocksDBException e) {
            return Optional.of(String.valueOf(e.getMessage()));
        }
    }

    /** Opens the database read-only, checks it for damage, and runs a query on it. */
    <T> T check(Use<T> question) throws IOException {
        ReusedLogs.cutStaleTails(directory.database());
        try (RocksDB readOnly =
                RocksDB.openReadOnly(rocksOptions.options, directory.database().toString())) {
            if (readOnly.getLongProperty("rocksdb.total-sst-files-size") <= CHECKED_AT_START_BYTES) {
                readOnly.verifyChecksum();
            }
            return question.with(readOnly);
        } catch (RocksDBException e) {
            boolean unreadable = e.getStatus() != null
                    && e.getStatus().getCode() == Status.Code.IOError
                    && String.valueOf(e.getMessage()).contains("Permission denied");
            throw unreadable ? failure(e) : DataDirectory.damaged(directory.path, String.valueOf(e.getMessage()));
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
                        rocksOptions.options.setCreateIfMissing(directory.isNew() || directory.isInCluster()),
                        directory.database().toString());
            } catch (RocksDBException e) {
                throw failure(e);
            }
        });
    }

    /** Replaces the database with a copy of one or, given null, with an empty one. */
    void resetTo(@Nullable Path copy) {
        exclusively(() -> {
            closeHandle();
            try {
                Disk.deleteTree(directory.database());

                Disk.createPrivateDirectory(directory.database());
                for (Path file : copy == null ? List.<Path>of() : Disk.list(copy)) {
                    Path target = directory.database().resolve(file.getFileName());
                    if (file.toString().endsWith(".sst")) {
                        Disk.linkOrCopy(file, target); // Tables never change.
                    } else {
                        Files.copy(file, target);
                    }
                }
                ReusedLogs.cutStaleTails(directory.database());
            } catch (IOException e) {
                throw failure(e);
            }
            open();
        });
    }

    /**
     * Makes a directory with a copy of what has been flushed. It takes its name only once it is complete. RocksDB's own
     * checkpoints fail on some of the file systems that have no hard links.
     */
    void copyTo(Path target) {
        run(open -> {
            Path unfinished = target.resolveSibling(target.getFileName() + ".tmp");
            Disk.deleteTree(unfinished);
            Disk.createPrivateDirectory(unfinished);
            open.disableFileDeletions();
            try {
                copyLiveFiles(open.getLiveFiles(false), unfinished);
            } finally {
                open.enableFileDeletions();
            }
            Disk.syncTree(unfinished);
            Disk.rename(unfinished, target);
        });
    }

    private void copyLiveFiles(RocksDB.LiveFiles live, Path target) throws IOException {
        for (String file : live.files) {
            String name = file.substring(1); // Each begins with a slash.
            Path from = directory.database().resolve(name);
            if (name.endsWith(".sst")) {
                Disk.linkOrCopy(from, target.resolve(name));
            } else if (name.startsWith("MANIFEST")) {
                // A compaction may add to the manifest meanwhile, or replace it.
                try (var in = Files.newInputStream(from)) {
                    Files.write(target.resolve(name), in.readNBytes((int) live.manifestFileSize));
                }
                Files.writeString(target.resolve("CURRENT"), name + "\n");
            }
        }
    }

    @Override
    public byte @Nullable [] get(byte[] key) {
        byte[] value = this.<byte @Nullable []>call(open -> open.get(key));
        return value == null ? null : Format1.unpack(key, value);
    }

    @Override
    public Store.Cursor scan(byte[] from, byte[] to) {
        RocksCursor cursor = call(open -> new RocksCursor(open, to, this::hold, this::failure));
        try {
            cursor.seek(from);
            return cursor;
        } catch (StoreException e) {
            cursor.close();
            throw e;
        }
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
                throw new StoreException("the store in " + directory.path + " is not open");
            }
            return use.with(rocks);
        } catch (RocksDBException | IOException e) {
            throw failure(e);
        } finally {
            held.unlock();
        }
    }

    /** Keeps the database open until the returned lock is released. */
    private Lock hold() {
        Lock shared = lock.readLock();
        shared.lock();
        return shared;
    }

    StoreException failure(Throwable cause) {
        if (cause instanceof DamageException) {
            return DataDirectory.damaged(directory.path, String.valueOf(cause.getMessage()));
        }
        return cause instanceof StoreException known
                ? known
                : new StoreException("the store in " + directory.path + " failed: " + cause.getMessage(), cause);
    }

    /** Cancels flushes and compactions, which unblocks threads that wait for one. Only opening or closing may follow. */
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
        try (rocksOptions;
                unlogged) {
            exclusively(this::closeHandle);
        }
    }
}
