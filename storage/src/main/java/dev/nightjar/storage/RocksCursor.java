package dev.nightjar.storage;

import static java.util.Objects.requireNonNull;

import dev.nightjar.internal.store.Store;
import dev.nightjar.internal.store.StoreException;
import java.util.concurrent.locks.Lock;
import org.jspecify.annotations.Nullable;
import org.rocksdb.ReadOptions;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;
import org.rocksdb.RocksIterator;
import org.rocksdb.Slice;

/** A scan of the database. Its bound keeps RocksDB from walking over deleted keys beyond the end. */
final class RocksCursor implements Store.Cursor {
    private final Database database;
    private final Slice bound;
    private final ReadOptions options;
    private final RocksIterator iterator;
    private final Lock held;
    private byte @Nullable [] key;

    private RocksCursor(Database database, RocksDB rocks, byte[] to) {
        this.database = database;
        bound = new Slice(to);
        options = new ReadOptions().setIterateUpperBound(bound);
        iterator = rocks.newIterator(options);
        held = database.hold();
    }

    static RocksCursor open(Database database, byte[] from, byte[] to) {
        RocksCursor cursor = database.call(rocks -> new RocksCursor(database, rocks, to));
        try {
            cursor.seek(from);
            return cursor;
        } catch (StoreException e) {
            cursor.close();
            throw e;
        }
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
            throw database.failure(e);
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
