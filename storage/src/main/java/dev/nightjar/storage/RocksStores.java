package dev.nightjar.storage;

import dev.nightjar.store.Store;
import dev.nightjar.store.StoreProvider;
import java.nio.file.Path;
import java.util.concurrent.ThreadFactory;

/** Lets the broker find this module. */
public final class RocksStores implements StoreProvider {
    @Override
    public Store open(Path folder, long limitBytes, ThreadFactory threads) {
        return RocksStore.open(DataFolder.lock(folder), limitBytes, threads);
    }
}
