package dev.nightjar.storage.internal;

import static java.util.Objects.requireNonNull;

import dev.nightjar.internal.store.Changes;
import dev.nightjar.internal.store.Store;
import dev.nightjar.internal.store.StoreException;
import dev.nightjar.internal.store.StoreUsage;
import dev.nightjar.internal.time.Clock;
import dev.nightjar.storage.internal.journal.DamageException;
import dev.nightjar.storage.internal.journal.IoTask;
import dev.nightjar.storage.internal.journal.Journal;
import dev.nightjar.storage.internal.journal.Volume;
import dev.nightjar.util.Disk;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadFactory;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The store in a data directory: a journal and a write-back cache in front of RocksDB. A sync is one fdatasync of the journal. */
final class RocksStore implements Store {
    private static final Logger LOG = LoggerFactory.getLogger(RocksStore.class);

    private final BackupRequests backupRequests;
    private final DataDirectory directory;
    private final Volume journalFiles;
    private final @Nullable Journal journal;
    private final ExecutorService journalThread;
    private final DiskSpace space;
    private final Database database;
    private final WritePath writes;
    private final StoreMaintenance maintenance;
    private boolean isOpen;

    private RocksStore(DataDirectory directory, Volume journalFiles, long limitBytes, ThreadFactory threads)
            throws IOException {
        this.directory = directory;
        this.journalFiles = journalFiles;
        space = new DiskSpace(directory, limitBytes);
        journalThread = Executors.newSingleThreadExecutor(threads);
        WritePath.Limits limits = space.writeLimits();
        journal = directory.isInCluster() ? null : newJournal();
        database = new Database(directory, space.bufferBytes());
        backupRequests = new BackupRequests(directory.backupRequests());
        ScheduledExecutorService background = StoreMaintenance.threads(threads);
        writes = new WritePath(database, journal, limits, Clock.SYSTEM, background, space::measure);
        maintenance = new StoreMaintenance(
                () -> backupRequests.serveRequests(this::copyTo), space, database, writes, background);
    }

    private Journal newJournal() {
        return new Journal(journalFiles, space.writeLimits().journalBytes() / 8, Clock.SYSTEM, journalThread);
    }

    /** Opens, upgrades or makes the store. From here on it owns the directory's lock. */
    static RocksStore open(DataDirectory directory, long limitBytes, ThreadFactory threads) {
        return open(directory, new DiskVolume(directory.journal()), limitBytes, threads);
    }

    static RocksStore open(DataDirectory directory, Volume journalFiles, long limitBytes, ThreadFactory threads) {
        RocksStore store = null;
        try {
            NativeLibrary.load();
            store = new RocksStore(directory, journalFiles, limitBytes, threads);
            store.start();
            return store;
        } catch (IOException | RuntimeException e) {
            try (DataDirectory unowned = store == null ? directory : null;
                    RocksStore failed = store) {
                if (e instanceof DamageException) {
                    throw DataDirectory.damaged(directory.path, String.valueOf(e.getMessage()));
                }
                throw e instanceof IOException io
                        ? StoreException.of("use the data directory " + directory.path, io)
                        : (RuntimeException) e;
            }
        }
    }

    private void start() throws IOException {
        if (directory.isNew() && Files.exists(directory.restoring())) {
            throw new StoreException("a restore into " + directory.path + " did not finish; run it again, or delete "
                    + directory.restoring() + " to start empty");
        }
        if (directory.isInCluster()) {
            Disk.deleteTree(directory.journal());
            resetTo(null);
        } else if (directory.isNew()) {
            directory.beginCreating(DataDirectory.FORMAT);
            startJournal();
            directory.finishCreating();
        } else if (directory.format() == 1) {
            database.check(rocks -> {
                Format1.check(directory.path, rocks);
                return true;
            });
            startJournal();
        } else {
            CheckpointMark mark = database.check(Database::markIn);
            WritePath.Replay replay = Recovery.plan(journalFiles, mark, Files.exists(directory.acceptLoss()));
            writes.recover(() -> {
                openDatabase();
                return replay;
            });
            Files.deleteIfExists(directory.acceptLoss());
        }
        directory.finishUpgrading();
        Disk.createPrivateDirectory(directory.backupRequests());
        directory.makePrivate();
        space.measure();
        isOpen = true;
        maintenance.start();
    }

    /** Starts a journal for tables that are complete. An empty first record marks the tables, so that their loss is noticed. */
    private void startJournal() throws IOException {
        writes.recover(() -> {
            openDatabase();
            return visitor -> visitor.visit(1, new Changes(), 0);
        });
    }

    private void openDatabase() {
        space.measure(); // On a full disk, this deletes the ballast file.
        database.open();
    }

    /** Replaces the store's content with a copy of the tables or, given null, empties it. */
    void resetTo(@Nullable Path copy) {
        attempt(() -> writes.recover(() -> {
            database.resetTo(copy);
            return WritePath.Replay.NOTHING;
        }));
    }

    /** Gives a cluster's working copy the journal that a single node needs. The store must then be closed. */
    void addJournal() throws IOException {
        try (Journal added = newJournal()) {
            added.start(CheckpointMark.of(database).replayAfter() + 1);
        }
    }

    /** Makes a directory with a copy of the tables that holds everything written so far. That takes little time or space. */
    void copyTo(Path target) {
        attempt(() -> writes.withCompleteTables(() -> database.copyTo(target)));
    }

    /** Like {@link #copyTo}, but returns at once. Later writes are not in the copy. */
    CompletableFuture<Void> beginCopyTo(Path target) {
        return writes.withTablesAsOfNow(() -> database.copyTo(target));
    }

    DiskSpace space() {
        return space;
    }

    long snapshotReserveBytes() {
        return space.snapshotReserveBytes(writes.pendingBytes());
    }

    @Override
    public byte @Nullable [] get(byte[] key) {
        return writes.cache().get(key);
    }

    @Override
    public Cursor scan(byte[] from, byte[] to) {
        return writes.cache().scan(from, to);
    }

    @Override
    public void write(Changes changes, long freedBytes) {
        maintenance.wrote();
        attempt(() -> writes.write(changes, freedBytes));
    }

    @Override
    public void sync() {
        attempt(writes::sync);
    }

    @Override
    public CompletableFuture<Void> beginSync() {
        try {
            return writes.beginSync().exceptionally(failure -> {
                throw database.failure(
                        failure.getCause() instanceof UncheckedIOException io
                                ? requireNonNull(io.getCause())
                                : failure);
            });
        } catch (IOException e) {
            throw database.failure(e);
        }
    }

    @Override
    public StoreUsage usage() {
        return space.usage(writes);
    }

    void refuseBackups(Supplier<Optional<String>> reason) {
        backupRequests.refuse(reason);
    }

    @Override
    public void reopen() {
        database.interrupt();
        attempt(() -> writes.recover(() -> {
            openDatabase();
            return Recovery.plan(journalFiles, CheckpointMark.of(database), false);
        }));
        space.measure();
    }

    private void attempt(IoTask work) {
        try {
            work.run();
        } catch (IOException e) {
            throw database.failure(e);
        }
    }

    @Override
    public void close() {
        try (directory;
                database;
                Journal last = journal) {
            checkpointBeforeClosing();
            database.interrupt();
            maintenance.close();
        } catch (IOException e) {
            throw database.failure(e);
        } finally {
            journalThread.shutdown();
        }
    }

    /** Saves the next start from replaying the journal. */
    private void checkpointBeforeClosing() {
        try {
            if (isOpen && !directory.isInCluster()) {
                isOpen = false;
                writes.shrink();
            }
        } catch (IOException | StoreException e) {
            LOG.debug("The next start will replay the journal", e);
        }
    }
}
