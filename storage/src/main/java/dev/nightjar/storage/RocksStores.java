package dev.nightjar.storage;

import dev.nightjar.internal.store.Store;
import dev.nightjar.internal.store.StoreException;
import dev.nightjar.internal.store.StoreProvider;
import java.nio.file.Path;
import java.util.concurrent.ThreadFactory;

/** Lets the broker find this module. */
public final class RocksStores implements StoreProvider {

    @Override
    public Store open(Path folder, long limitBytes, ThreadFactory threads) {
        DataFolder locked = DataFolder.lock(folder);
        if (locked.isInCluster()) {
            locked.close();
            throw new StoreException(
                    "the data folder " + folder + " belongs to a cluster's node; start it with node and peers");
        }
        return RocksStore.open(locked, limitBytes, threads);
    }
}
