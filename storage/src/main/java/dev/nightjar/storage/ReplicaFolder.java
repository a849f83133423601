package dev.nightjar.storage;

import dev.nightjar.internal.store.KeySpace;
import dev.nightjar.internal.store.Store;
import dev.nightjar.internal.store.StoreException;
import dev.nightjar.util.Disk;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.ThreadFactory;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;
import org.rocksdb.RocksIterator;

/**
 * The data folder of a cluster's node. Its store is a working copy, which starts empty and is never synced: the truth is in the
 * log and the snapshots. What the folder held as a single node is set aside, to seed the cluster.
 */
public final class ReplicaFolder implements AutoCloseable {
    private static final String SEED = "seed";
    private static final String STAGING = "cluster.new";

    private final DataFolder folder;
    private final RocksStore store;

    public ReplicaFolder(Path path, long limitBytes, ThreadFactory threads) {
        DataFolder locked = DataFolder.lock(path);
        if (!locked.isInCluster()) {
            convert(locked, threads);
            locked = DataFolder.lock(path);
        }
        folder = locked;
        store = RocksStore.open(folder, limitBytes, threads);
        allowBackupsWhile(() -> false);
    }

    public static boolean isOfStoppedNode(Path path) {
        if (!Files.exists(path.resolve(DataFolder.FORMAT_FILE))) {
            return false;
        }
        try (DataFolder locked = DataFolder.lock(path)) {
            return locked.isInCluster();
        } catch (DataFolder.InUse e) {
            return false;
        }
    }

    /** Takes a test of whether the store has caught up with the log. Until then, a backup would lack what was acknowledged. */
    public void allowBackupsWhile(BooleanSupplier caughtUp) {
        store.snapshots.refusal = () -> caughtUp.getAsBoolean()
                ? Optional.empty()
                : Optional.of(
                        "this node has not caught up: it has not joined since it started, or another backup is reading its log. Try again; a member without a majority must be stopped first");
    }

    /** Sets a single node's data aside, and unlocks the folder. */
    private static void convert(DataFolder folder, ThreadFactory threads) {
        try (RocksStore single = RocksStore.open(folder, 0, threads)) {
            Path staging = folder.path.resolve(STAGING);
            Disk.deleteTree(staging);
            Disk.createPrivateFolder(staging);
            if (Stream.of(KeySpace.SESSION, KeySpace.RETAINED, KeySpace.FAN_OUT)
                    .anyMatch(space -> holdsAny(single, space))) {
                single.copyTo(staging.resolve(SEED));
            }
            Disk.rename(staging, folder.cluster());
        } catch (IOException e) {
            throw StoreException.of("use the data folder " + folder.path, e);
        }
    }

    private static boolean holdsAny(Store store, KeySpace space) {
        try (Store.Cursor cursor = store.scan(space.key().toBytes(), space.end())) {
            return cursor.key() != null;
        }
    }

    public Store store() {
        return store;
    }

    /** Returns the private folder for the log and the snapshots. */
    public Path clusterFolder() {
        return folder.cluster();
    }

    public void resetTo(@Nullable Path snapshot) {
        store.resetTo(snapshot);
    }

    public void copyTo(Path snapshot) {
        store.copyTo(snapshot);
    }

    /** Returns the single node's data, unless there was none or the cluster has it. */
    public Optional<Path> seed() {
        return Optional.of(folder.cluster().resolve(SEED)).filter(Files::exists);
    }

    /** Reads the seed's entries from a key on, up to about so many bytes. */
    public NavigableMap<byte[], byte[]> readSeed(byte[] from, int mostBytes) {
        var entries = new TreeMap<byte[], byte[]>(Store.KEY_ORDER);
        try (var tuning = new Tuning(1 << 20);
                RocksDB seed = RocksDB.openReadOnly(
                        tuning.options, seed().orElseThrow().toString());
                RocksIterator cursor = seed.newIterator()) {
            long bytes = 0;
            for (cursor.seek(CheckpointMark.skip(from)); cursor.isValid() && bytes < mostBytes; cursor.next()) {
                byte[] value = Format1.unpack(cursor.key(), cursor.value());
                entries.put(cursor.key(), value);
                bytes += cursor.key().length + value.length;
            }
            cursor.status();
            return entries;
        } catch (RocksDBException e) {
            throw new StoreException("cannot read the seed in " + folder.cluster() + ": " + e.getMessage(), e);
        }
    }

    /** Marks the seed as used, and returns where it now lies. */
    public Path retireSeed() {
        try {
            Path retired = folder.cluster().resolve("seed-used");
            Disk.rename(seed().orElseThrow(), retired);
            return retired;
        } catch (IOException e) {
            throw StoreException.of("rename the seed in " + folder.cluster(), e);
        }
    }

    /** Makes this the single node's folder that it was. */
    public void revertToSeed() throws IOException {
        resetTo(seed().orElseThrow());
        Disk.syncTree(folder.database());
        store.addJournal();
        Path leftOver = folder.path.resolve(STAGING);
        Disk.rename(folder.cluster(), leftOver);
        Disk.deleteTree(leftOver);
    }

    @Override
    public void close() {
        store.close();
    }
}
