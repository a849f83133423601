package dev.nightjar.internal.queue;

import dev.nightjar.internal.store.CommitBudget;
import dev.nightjar.internal.store.Deadlines;
import dev.nightjar.internal.store.KeySpace;
import dev.nightjar.internal.store.Store;
import dev.nightjar.internal.store.Transaction;
import dev.nightjar.mqtt.codec.Bytes;
import dev.nightjar.mqtt.codec.Writer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Stores the chunks and message bodies of all queues in one store, and keeps their totals. */
final class ChunkStore {
    private static final byte[] NEXT_ID_KEY = KeySpace.NEXT_ID.key().toBytes();

    private final Transaction transaction;
    private final Bodies bodies;
    private final Deadlines expiries;
    private long nextId;
    private long savedNextId;

    /** The time of the current commit. */
    long nowMillis;
    /** The size of the chunks that are still being filled, and so are not in the transaction yet. */
    long openChunkBytes;

    long totalMessages;
    long totalBytes;
    long nonEmptyQueues;

    ChunkStore(Transaction transaction) {
        this.transaction = transaction;
        bodies = new Bodies(transaction);
        expiries = new Deadlines(transaction, KeySpace.CHUNK_EXPIRY);
        byte[] saved = transaction.get(NEXT_ID_KEY);
        nextId = saved == null ? 1 : Bytes.getLong(saved, 0);
        savedNextId = nextId;
    }

    /** Returns an unused id for a queue or a body. */
    long newId() {
        return nextId++;
    }

    void spend(long bytes) {
        transaction.budget().spend(bytes);
    }

    void resized(long addedMessages, long oldBytes, long newBytes) {
        totalMessages += addedMessages;
        totalBytes += newBytes - oldBytes;
        nonEmptyQueues += Long.signum(newBytes) - Long.signum(oldBytes);
    }

    /** Makes a range ready for a chunk, storing its records as a body unless they are small. */
    Chunk.Item newItem(MessageRange range, Sharing sharing) {
        long body = range.size() <= sharing.inlineBytes ? 0 : bodies.add(range, sharing, this::newId);
        var item = new Chunk.Item(range, body, range.size());
        spend(CommitBudget.APPEND_BYTES + item.copiedBytes());
        // The stored array replaces an equal one, which can then be collected.
        return sharing == Sharing.LATER_COMMITS ? new Chunk.Item(load(item), body, item.size()) : item;
    }

    MessageRange load(Chunk.Item item) {
        return item.body() == 0 ? item.range() : item.range().holding(bodies.get(item.body()), 0, item.size());
    }

    void release(Chunk.Item item) {
        spend(CommitBudget.APPEND_BYTES);
        if (item.body() != 0) {
            bodies.release(item.body(), item.size());
        } else {
            transaction.freed(item.size());
        }
    }

    void insert(byte[] key, Chunk chunk) {
        transaction.insert(key, chunk.toBytes());
        expiries.add(chunk.sweepAt, key);
    }

    void delete(byte[] key, Chunk chunk) {
        transaction.delete(key);
        expiries.remove(chunk.sweepAt, key);
    }

    /** Opens a cursor on a queue's chunks that end after a sequence number. */
    Store.Cursor scan(long queueId, long after, long tail, @Nullable ChunkIndex index) {
        return index != null
                ? index.scan(transaction, queueId, after + 1)
                : transaction.scan(Chunk.key(queueId, after + 1), Chunk.key(queueId, tail + 1));
    }

    void forgetRecentBodies() {
        bodies.forgetRecent();
    }

    long nextExpiryMillis() {
        return expiries.earliestMillis();
    }

    /** Passes on the keys of chunks that hold expired messages, as far as the commit's budget allows. */
    void forEachExpired(Consumer<byte[]> handler) {
        expiries.handleDue(nowMillis, handler);
    }

    void save() {
        bodies.save();
        if (nextId != savedNextId) {
            transaction.put(NEXT_ID_KEY, new Writer().i64(nextId).toBytes());
            savedNextId = nextId;
        }
    }
}
