package dev.nightjar.storage;

import static java.util.Objects.requireNonNull;

import dev.nightjar.internal.store.Changes;
import dev.nightjar.internal.store.Room;
import dev.nightjar.internal.store.Store;
import dev.nightjar.internal.store.StoreException;
import dev.nightjar.internal.time.Clock;
import dev.nightjar.storage.journal.DamageException;
import dev.nightjar.storage.journal.IoTask;
import dev.nightjar.storage.journal.Journal;
import dev.nightjar.storage.journal.Volume;
import dev.nightjar.util.Disk;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadFactory;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The store in a data folder: a journal and a write-back cache in front of RocksDB. A sync is one fdatasync of the journal. */
final class RocksStore implements Store {
    private static final Logger LOG = LoggerFactory.getLogger(RocksStore.class);

    final Snapshots snapshots;
    private final DataFolder folder;
    private final Volume journalFiles;
    private final @Nullable Journal journal;
    private final ExecutorService journalThread;
    private final Space space;
    private final Database database;
    private final WritePath writes;
    private final Housekeeper housekeeper;
    private boolean isOpen;

    private RocksStore(DataFolder folder, Volume journalFiles, long limitBytes, ThreadFactory threads)
            throws IOException {
        this.folder = folder;
        this.journalFiles = journalFiles;
        space = new Space(folder, limitBytes);
        journalThread = Executors.newSingleThreadExecutor(threads);
        WritePath.Limits limits = space.writeLimits();
        journal = folder.isInCluster() ? null : newJournal();
        database = new Database(folder, space.bufferBytes());
        snapshots = new Snapshots(folder.snapshots());
        ScheduledExecutorService background = Housekeeper.threads(threads);
        writes = new WritePath(database, journal, limits, Clock.SYSTEM, background, space::measure);
        housekeeper = new Housekeeper(this, space, database, writes, background);
    }

    private Journal newJournal() {
        return new Journal(journalFiles, space.writeLimits().journalBytes() / 8, Clock.SYSTEM, journalThread);
    }

    /** Opens, upgrades or makes the store. From here on it owns the folder's lock. */
    static RocksStore open(DataFolder folder, long limitBytes, ThreadFactory threads) {
        return open(folder, new DiskVolume(folder.journal()), limitBytes, threads);
    }

    static RocksStore open(DataFolder folder, Volume journalFiles, long limitBytes, ThreadFactory threads) {
        RocksStore store = null;
        try {
            NativeLibrary.load();
            store = new RocksStore(folder, journalFiles, limitBytes, threads);
            store.start();
            return store;
        } catch (IOException | RuntimeException e) {
            try (DataFolder unowned = store == null ? folder : null;
                    RocksStore failed = store) {
                if (e instanceof DamageException) {
                    throw DataFolder.damaged(folder.path, String.valueOf(e.getMessage()));
                }
                throw e instanceof IOException io
                        ? StoreException.of("use the data folder " + folder.path, io)
                        : (RuntimeException) e;
            }
        }
    }

    private void start() throws IOException {
        if (folder.isNew() && Files.exists(folder.restoring())) {
            throw new StoreException("a restore into " + folder.path + " did not finish; run it again, or delete "
                    + folder.restoring() + " to start empty");
        }
        if (folder.isInCluster()) {
            Disk.deleteTree(folder.journal());
            resetTo(null);
        } else if (folder.isNew()) {
            folder.beginCreating(DataFolder.FORMAT);
            startJournal();
            folder.finishCreating();
        } else if (folder.format() == 1) {
            database.check(rocks -> {
                Format1.check(folder.path, rocks);
                return true;
            });
            startJournal();
        } else {
            CheckpointMark mark = database.check(Database::markIn);
            WritePath.Replay replay = Recovery.plan(journalFiles, mark, Files.exists(folder.acceptLoss()));
            writes.recover(() -> {
                openDatabase();
                return replay;
            });
            Files.deleteIfExists(folder.acceptLoss());
        }
        folder.finishUpgrading();
        Disk.createPrivateFolder(folder.snapshots());
        folder.makePrivate();
        space.measure();
        isOpen = true;
        housekeeper.start();
    }

    /** Gives a journal to tables that are whole by themselves. An empty record marks them, so that their loss would show. */
    private void startJournal() throws IOException {
        writes.recover(() -> {
            openDatabase();
            return visitor -> visitor.visit(1, new Changes(), 0);
        });
    }

    private void openDatabase() {
        space.measure(); // On a full disk, this gives up the ballast.
        database.open();
    }

    /** Gives up what the store holds, and goes on with what a copy of the tables does, or empty. */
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

    /** Makes a folder with a copy of the tables that holds everything written so far. That takes little time or space. */
    void copyTo(Path target) {
        attempt(() -> writes.withWholeTables(() -> database.copyTo(target)));
    }

    @Override
    public byte @Nullable [] get(byte[] key) {
        return writes.cache.get(key);
    }

    @Override
    public Cursor scan(byte[] from, byte[] to) {
        return writes.cache.scan(from, to);
    }

    @Override
    public void write(Changes changes, long freedBytes) {
        housekeeper.wrote();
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
    public Room room() {
        return space.room(journalBytes(), writes.pendingBytes());
    }

    long journalBytes() {
        return journal == null ? 0 : journal.fileBytes();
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
        try (folder;
                database;
                Journal last = journal) {
            checkpointBeforeClosing();
            database.interrupt();
            housekeeper.close();
        } catch (IOException e) {
            throw database.failure(e);
        } finally {
            journalThread.shutdown();
        }
    }

    /** Spares the next start a replay. */
    private void checkpointBeforeClosing() {
        try {
            if (isOpen && !folder.isInCluster()) {
                isOpen = false;
                writes.shrink();
            }
        } catch (IOException | StoreException e) {
            LOG.debug("The next start will replay the journal", e);
        }
    }
}
