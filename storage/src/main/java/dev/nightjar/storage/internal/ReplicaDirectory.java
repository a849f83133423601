package dev.nightjar.storage.internal;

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
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadFactory;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;
import org.rocksdb.RocksIterator;

/**
 * The data directory of a cluster's node. Its store is a working copy that starts empty and is never synced: the Raft log
 * and snapshots are authoritative. What the directory held as a single node is set aside for import into the cluster.
 */
public final class ReplicaDirectory implements AutoCloseable {
    private static final String STANDALONE_DATA = "seed";
    private static final String STAGING = "cluster.new";

    private final DataDirectory directory;
    private final RocksStore store;

    public ReplicaDirectory(Path path, long limitBytes, ThreadFactory threads) {
        DataDirectory locked = DataDirectory.lock(path);
        if (!locked.isInCluster()) {
            convert(locked, threads);
            locked = DataDirectory.lock(path);
        }
        directory = locked;
        store = RocksStore.open(directory, limitBytes, threads);
        allowBackupsWhile(() -> false);
    }

    public static boolean isOfStoppedNode(Path path) {
        if (!Files.exists(path.resolve(DataDirectory.FORMAT_FILE))) {
            return false;
        }
        try (DataDirectory locked = DataDirectory.lock(path)) {
            return locked.isInCluster();
        } catch (DataDirectory.InUse e) {
            return false;
        }
    }

    /** Allows backups only while the store has caught up with the log, since one would otherwise lack acknowledged writes. */
    public void allowBackupsWhile(BooleanSupplier caughtUp) {
        store.refuseBackups(
                () -> caughtUp.getAsBoolean()
                        ? Optional.empty()
                        : Optional.of(
                                "this node has not caught up: it has not joined since it started, or another backup is reading its log. Try again; a member without a majority must be stopped first"));
    }

    /** Sets a single node's data aside, and unlocks the directory. */
    private static void convert(DataDirectory directory, ThreadFactory threads) {
        try (RocksStore single = RocksStore.open(directory, 0, threads)) {
            Path staging = directory.path.resolve(STAGING);
            Disk.deleteTree(staging);
            Disk.createPrivateDirectory(staging);
            if (Stream.of(KeySpace.SESSION, KeySpace.RETAINED, KeySpace.FAN_OUT)
                    .anyMatch(space -> holdsAny(single, space))) {
                single.copyTo(staging.resolve(STANDALONE_DATA));
            }
            Disk.rename(staging, directory.cluster());
        } catch (IOException e) {
            throw StoreException.of("use the data directory " + directory.path, e);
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

    /** Returns the private directory for the log and the snapshots. */
    public Path clusterDirectory() {
        return directory.cluster();
    }

    public void resetTo(@Nullable Path copy) {
        store.resetTo(copy);
    }

    /** Begins to copy the store as it is now. The copy is synced, and has its name only once it is complete. */
    public CompletableFuture<Void> beginCopyTo(Path copy) {
        return store.beginCopyTo(copy);
    }

    /** Returns what the disk has left at this moment. */
    public long usableBytes() {
        return store.space().usableBytesNow();
    }

    /** Returns what this directory takes and the disk has left, together. */
    public long reachableBytes() {
        return store.space().reachableBytes();
    }

    /** Like {@link #reachableBytes}, which may be a second old, but measures now. */
    public long measureReachableBytes() {
        return store.space().measureReachable();
    }

    /** Returns how much of the disk must stay free so that a copy can be made. */
    public long snapshotReserveBytes() {
        return store.snapshotReserveBytes();
    }

    /** Returns the single node's data, unless there was none or the cluster has imported it. */
    public Optional<Path> standaloneData() {
        return Optional.of(directory.cluster().resolve(STANDALONE_DATA)).filter(Files::exists);
    }

    /** Reads the single node's entries from a key on, up to about so many bytes. */
    public NavigableMap<byte[], byte[]> readStandaloneData(byte[] from, int maxBytes) {
        var entries = new TreeMap<byte[], byte[]>(Store.KEY_ORDER);
        try (var rocksOptions = new RocksOptions(1 << 20);
                RocksDB rocks = RocksDB.openReadOnly(
                        rocksOptions.options, standaloneData().orElseThrow().toString());
                RocksIterator cursor = rocks.newIterator()) {
            long bytes = 0;
            for (cursor.seek(CheckpointMark.skip(from)); cursor.isValid() && bytes < maxBytes; cursor.next()) {
                byte[] value = Format1.unpack(cursor.key(), cursor.value());
                entries.put(cursor.key(), value);
                bytes += cursor.key().length + value.length;
            }
            cursor.status();
            return entries;
        } catch (RocksDBException e) {
            throw new StoreException(
                    "cannot read the single node's data in " + directory.cluster() + ": " + e.getMessage(), e);
        }
    }

    /** Marks the single node's data as imported, and returns where it now lies. */
    public Path retireStandaloneData() {
        try {
            Path retired = directory.cluster().resolve("seed-used");
            Disk.rename(standaloneData().orElseThrow(), retired);
            return retired;
        } catch (IOException e) {
            throw StoreException.of("rename the single node's data in " + directory.cluster(), e);
        }
    }

    /** Turns the directory back into that of the single node. */
    public void revertToStandalone() throws IOException {
        resetTo(standaloneData().orElseThrow());
        Disk.syncTree(directory.database());
        store.addJournal();
        Path leftOver = directory.path.resolve(STAGING);
        Disk.rename(directory.cluster(), leftOver);
        Disk.deleteTree(leftOver);
    }

    @Override
    public void close() {
        store.close();
    }
}
