package dev.nightjar.internal.store;

import java.nio.file.Path;
import java.util.concurrent.ThreadFactory;

/** Opens stores on disk. The storage module provides one, which the broker finds as a service. */
public interface StoreProvider {
    /**
     * Opens the store in a data directory, or makes one.
     *
     * @param limitBytes the size at which it is full, or 0 for the whole disk
     */
    Store open(Path directory, long limitBytes, ThreadFactory threads);
}
