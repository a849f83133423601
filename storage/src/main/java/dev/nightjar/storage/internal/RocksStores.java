package dev.nightjar.storage.internal;

import dev.nightjar.internal.store.Store;
import dev.nightjar.internal.store.StoreException;
import dev.nightjar.internal.store.StoreProvider;
import java.nio.file.Path;
import java.util.concurrent.ThreadFactory;

/** The service through which the broker opens a store on disk. */
public final class RocksStores implements StoreProvider {

    @Override
    public Store open(Path directory, long limitBytes, ThreadFactory threads) {
        DataDirectory locked = DataDirectory.lock(directory);
        if (locked.isInCluster()) {
            locked.close();
            throw new StoreException(
                    "the data directory " + directory + " belongs to a cluster's node; start it with node and peers");
        }
        return RocksStore.open(locked, limitBytes, threads);
    }
}
