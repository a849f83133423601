package dev.nightjar.storage.internal;

import static java.util.Objects.requireNonNull;

import dev.nightjar.internal.store.Store;
import dev.nightjar.internal.store.StoreException;
import java.util.concurrent.locks.Lock;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.rocksdb.ReadOptions;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;
import org.rocksdb.RocksIterator;
import org.rocksdb.Slice;

/** A scan of the database. Its bound keeps RocksDB from walking over deleted keys beyond the end. */
final class RocksCursor implements Store.Cursor {
    private final Function<Throwable, StoreException> failure;
    private final Slice bound;
    private final ReadOptions options;
    private final RocksIterator iterator;
    private final Lock held;
    private byte @Nullable [] key;

    /** The cursor releases the lock when it is closed. It has no position until {@link #seek} is called. */
    RocksCursor(RocksDB rocks, byte[] to, Supplier<Lock> holdOpen, Function<Throwable, StoreException> failure) {
        this.failure = failure;
        bound = new Slice(to);
        options = new ReadOptions().setIterateUpperBound(bound);
        iterator = rocks.newIterator(options);
        held = holdOpen.get();
    }

    @Override
    public byte @Nullable [] key() {
        return key;
    }

    @Override
    public byte[] value() {
        return Format1.unpack(requireNonNull(key), iterator.value());
    }

    @Override
    public void next() {
        iterator.next();
        moved();
    }

    @Override
    public void seek(byte[] target) {
        iterator.seek(target);
        moved();
    }

    private void moved() {
        key = iterator.isValid() ? iterator.key() : null;
        try {
            if (key == null) {
                iterator.status(); // An error must not pass for the end.
            }
        } catch (RocksDBException e) {
            throw failure.apply(e);
        }
    }

    @Override
    public void close() {
        iterator.close();
        options.close();
        bound.close();
        held.unlock();
    }
}
