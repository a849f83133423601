package dev.nightjar.queue;

import dev.nightjar.store.MemoryStore;
import dev.nightjar.store.Store;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Copies of short queues' stored segments. A queue that keeps up deletes each segment moments after writing it, and would
 * otherwise open a cursor on the store every time. A queue is here with all of its segments or not at all.
 */
final class SegmentCache {
    private static final long QUEUE_BYTES = 16 << 10;

    private final long limitBytes;
    private final Map<Long, MemoryStore> byQueue = new HashMap<>();
    private long usedBytes;

    SegmentCache(long limitBytes) {
        this.limitBytes = limitBytes;
    }

    /** Takes up a queue that has no segments and is about to get one. */
    void begin(long queueId) {
        if (usedBytes < limitBytes) {
            byQueue.put(queueId, new MemoryStore(QUEUE_BYTES));
        }
    }

    @Nullable
    Store of(long queueId) {
        return byQueue.get(queueId);
    }

    /** Follows a change to the store. A null value deletes. */
    void put(byte[] key, byte @Nullable [] value) {
        MemoryStore copy = byQueue.get(Segment.queueId(key));
        if (copy != null) {
            usedBytes += copy.put(key, value);
            long size = copy.room().usedBytes();
            if (size == 0 || size > QUEUE_BYTES || usedBytes > limitBytes) {
                forget(Segment.queueId(key));
            }
        }
    }

    void forget(long queueId) {
        MemoryStore copy = byQueue.remove(queueId);
        usedBytes -= copy == null ? 0 : copy.room().usedBytes();
    }
}
