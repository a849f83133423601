package dev.nightjar.internal.store;

import java.util.Arrays;
import java.util.Comparator;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * An ordered map of bytes that changes atomically. Keys sort as unsigned bytes. One thread uses it at a time, arrays
 * that pass through it are never changed, and any method may throw a {@link StoreException}.
 */
public interface Store extends AutoCloseable {
    Comparator<byte[]> KEY_ORDER = Arrays::compareUnsigned;

    byte @Nullable [] get(byte[] key);

    /** Opens a cursor on the first key that is at least {@code from}. It ends before {@code to}. */
    Cursor scan(byte[] from, byte[] to);

    /**
     * Makes all of the changes or none, and may keep them. A crash may undo those made since the last sync.
     *
     * @param freedBytes roughly the size of what is deleted, for a store that must work to get its space back
     */
    void write(Changes changes, long freedBytes);

    /** Returns when everything written so far would survive a loss of power. */
    void sync();

    /** Like {@link #sync()}, but may return before it is done. Later writes then reach the disk after it. */
    default CompletableFuture<Void> beginSync() {
        sync();
        return CompletableFuture.completedFuture(null);
    }

    StoreUsage usage();

    /** Makes the store usable again after it failed, holding at least what was synced. */
    void reopen();

    @Override
    void close();

    /** A position among the keys. It is closed before the store is next written. */
    interface Cursor extends AutoCloseable {
        /** Returns null at the end. */
        byte @Nullable [] key();

        byte[] value();

        void next();

        /** Moves forward to the first key that is at least the given one. */
        void seek(byte[] key);

        @Override
        void close();
    }
}
