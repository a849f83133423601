package dev.nightjar.internal.queue;

import static java.util.Objects.requireNonNull;

import dev.nightjar.internal.store.Store;
import dev.nightjar.internal.store.Transaction;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Where a short queue's stored chunks end. A queue that keeps up deletes each chunk moments after writing it, and can
 * then get it by its key. Opening a cursor would search the store's files every time.
 */
final class ChunkIndex {
    private static final int MAX_CHUNKS = 256;

    private long[] ends = new long[2];
    private int count;

    /** Adds a chunk that follows all others, and tells whether there was room to. */
    boolean add(long end) {
        if (count == MAX_CHUNKS) {
            return false;
        }
        ends = count == ends.length ? Arrays.copyOf(ends, 2 * count) : ends;
        ends[count++] = end;
        return true;
    }

    void remove(long end) {
        int index = Arrays.binarySearch(ends, 0, count, end);
        System.arraycopy(ends, index + 1, ends, index, --count - index);
    }

    /** Returns the key of the first chunk that ends at or after a number, or null. */
    private byte @Nullable [] keyFrom(long queueId, long number) {
        int found = Arrays.binarySearch(ends, 0, count, number);
        int index = found >= 0 ? found : -found - 1;
        return index < count ? Chunk.key(queueId, ends[index]) : null;
    }

    /** Opens a cursor on the chunks that end at or after a number. */
    Store.Cursor scan(Transaction transaction, long queueId, long from) {
        return new Store.Cursor() {
            private byte @Nullable [] key = keyFrom(queueId, from);

            @Override
            public byte @Nullable [] key() {
                return key;
            }

            @Override
            public byte[] value() {
                return requireNonNull(transaction.get(requireNonNull(key)));
            }

            @Override
            public void next() {
                key = keyFrom(queueId, Chunk.end(requireNonNull(key)) + 1);
            }

            @Override
            public void seek(byte[] target) {
                key = keyFrom(queueId, Chunk.end(target));
            }

            @Override
            public void close() {}
        };
    }
}
