package dev.nightjar.storage;

import dev.nightjar.store.Room;
import dev.nightjar.store.Store;
import dev.nightjar.store.StoreException;
import java.io.IOException;
import java.nio.file.Files;
import java.util.Map;
import java.util.SortedMap;
import java.util.concurrent.ThreadFactory;
import org.jspecify.annotations.Nullable;
import org.rocksdb.RocksDBException;
import org.rocksdb.WriteBatch;

/** The store in a data folder. Each write is one record in RocksDB's log, and a sync is one fdatasync of that log. */
final class RocksStore implements Store {
    private static final long KEPT_BATCH_BYTES = 24 << 20;

    private final DataFolder folder;
    private final Space space;
    final Database database;
    final Housekeeper housekeeper;

    private final Packing packing = new Packing();
    private WriteBatch batch = new WriteBatch();

    private RocksStore(DataFolder folder, Space space, Database database, ThreadFactory threads) {
        this.folder = folder;
        this.space = space;
        this.database = database;
        housekeeper = new Housekeeper(folder, space, database, threads);
    }

    /** Opens or makes the store. From here on it owns the folder's lock. */
    static RocksStore open(DataFolder folder, long limitBytes, ThreadFactory threads) {
        Database database = null;
        try {
            NativeLibrary.load();
            var space = new Space(folder, limitBytes);
            database = new Database(folder, space.bufferBytes());
            if (folder.isNew() && Files.exists(folder.restoring())) {
                throw new StoreException("a restore into " + folder.path + " did not finish; run it again, or delete "
                        + folder.restoring() + " to start empty");
            }
            if (folder.isInCluster()) {
                database.resetTo(null);
            } else if (folder.isNew()) {
                folder.beginCreating();
                database.open();
                folder.finishCreating();
            } else {
                database.check();
                space.measure();
                database.open();
            }
            Disk.createPrivateFolder(folder.snapshots());
            folder.makePrivate();
            space.measure();
            return new RocksStore(folder, space, database, threads);
        } catch (IOException | RuntimeException e) {
            try (folder;
                    Database failed = database) {
                throw e instanceof IOException io
                        ? Disk.failure("use the data folder " + folder.path, io)
                        : (RuntimeException) e;
            }
        }
    }

    @Override
    public byte @Nullable [] get(byte[] key) {
        byte[] value = database.<byte @Nullable []>call(rocks -> rocks.get(key));
        return value == null ? null : Packing.unpack(key, value);
    }

    @Override
    public Cursor scan(byte[] from, byte[] to) {
        return RocksCursor.open(database, from, to);
    }

    @Override
    public void write(SortedMap<byte[], byte @Nullable []> changes, long freedBytes) {
        try {
            batch.clear();
            for (Map.Entry<byte[], byte @Nullable []> change : changes.entrySet()) {
                if (change.getValue() == null) {
                    batch.delete(change.getKey());
                } else {
                    batch.put(change.getKey(), packing.pack(change.getKey(), change.getValue()));
                }
            }
        } catch (RocksDBException e) {
            throw database.failure(e);
        }
        database.write(batch, housekeeper.wrote(freedBytes));
        long bytes = batch.getDataSize();
        space.wrote(bytes);
        if (bytes > KEPT_BATCH_BYTES) {
            batch.close();
            batch = new WriteBatch();
        }
    }

    @Override
    public void sync() {
        database.sync();
    }

    @Override
    public Room room() {
        return space.room();
    }

    @Override
    public void reopen() {
        database.interrupt();
        space.measure();
        database.open();
        space.measure();
    }

    @Override
    public void close() {
        try (folder;
                database;
                WriteBatch last = batch) {
            database.interrupt();
            housekeeper.close();
        }
    }
}
