package dev.nightjar.queue;

import static java.util.Objects.requireNonNull;

import dev.nightjar.store.Deadlines;
import dev.nightjar.store.KeySpace;
import dev.nightjar.store.Pressure;
import dev.nightjar.store.Room;
import dev.nightjar.store.Store;
import dev.nightjar.store.StoreException;
import dev.nightjar.store.Transaction;
import dev.nightjar.wire.Bytes;
import dev.nightjar.wire.Reader;
import dev.nightjar.wire.Text;
import dev.nightjar.wire.Writer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** All the queues of one store, and what they have in common: ids, bodies, expiry and the work of saving. */
public final class QueueStore {
    /** Runs to delete in one batch, beyond one segment for each queue, so that a huge queue goes without a pause. */
    private static final int TRIMS_PER_BATCH = 8192;

    private static final long SMALL_QUEUE_BYTES = 16 << 10;

    final Transaction transaction;
    final SegmentCache cache;
    private final Bodies bodies;
    private final Deadlines expiries;
    private final Map<Long, Queue> queues = new LinkedHashMap<>();
    private List<Queue> changed = new ArrayList<>();
    private Room room = new Room(0, Long.MAX_VALUE, 0);
    /** What the segments that are still open will take. */
    long openSegmentBytes;

    private long nextId;
    private long savedNextId;
    private long totalMessages;
    private long totalBytes;
    private long occupiedQueues;

    /** Loads the queues. Those that no owner then claims are given up by {@link #abandonUnclaimed()}. */
    public QueueStore(Transaction transaction, long cacheBytes) {
        cache = new SegmentCache(cacheBytes);
        this.transaction = transaction;
        bodies = new Bodies(transaction);
        expiries = new Deadlines(transaction, KeySpace.SEGMENT_EXPIRY);
        byte[] saved = transaction.get(KeySpace.NEXT_ID.key().toBytes());
        nextId = saved == null ? 1 : Bytes.getLong(saved, 0);
        savedNextId = nextId;
        transaction.forEach(KeySpace.QUEUE, (key, value) -> {
            long id = key.i64();
            queues.put(id, Queue.read(this, id, Reader.of(value)));
        });
    }

    public Queue create(Queue.Owner owner) {
        var queue = new Queue(this, nextId);
        queue.belongTo(owner);
        adopt(queue);
        return queue;
    }

    public Queue claim(long id, Queue.Owner owner) {
        Queue queue = queues.get(id);
        if (queue == null) {
            throw new StoreException("the store has lost the queue of " + Text.quote(owner.name()));
        }
        queue.belongTo(owner);
        return queue;
    }

    public void abandonUnclaimed() {
        for (Queue queue : queues.values()) {
            if (queue.owner() == null) {
                queue.abandon();
            } else if (queue.needsTrim()) {
                changed(queue);
            }
        }
    }

    /** Tells whether a queue is among the largest: not small, and at least the average of those that hold anything. */
    public boolean isLarge(Queue queue) {
        return queue.bytes() > SMALL_QUEUE_BYTES && queue.bytes() >= totalBytes / occupiedQueues;
    }

    /** Returns the pressure, counting what this batch has added so far. */
    public Pressure pressure() {
        return room.pressure(transaction.addedBytes() + openSegmentBytes);
    }

    public boolean hasReserve() {
        return room.hasReserve(transaction.addedBytes() + openSegmentBytes);
    }

    public long messages() {
        return totalMessages;
    }

    public long bytes() {
        return totalBytes;
    }

    public Stream<Queue> queues() {
        return queues.values().stream();
    }

    /** Returns when {@link #begin} or {@link #save} next has work to do. */
    public long nextDeadline() {
        return changed.isEmpty() ? expiries.earliestMillis() : 0;
    }

    /** Begins a batch, and drops some of the runs that have expired, so that they need not wait for a reader. */
    public void begin(long nowMillis, Room roomNow) {
        room = roomNow;
        expiries.handleDue(nowMillis, key -> {
            Segment segment = Segment.of(requireNonNull(transaction.get(key)));
            requireNonNull(queues.get(Segment.queueId(key))).sweep(key, segment, nowMillis);
        });
    }

    /** Puts what the batch changed into the transaction. */
    public void save() {
        List<Queue> saving = changed;
        changed = new ArrayList<>();
        int allowance = TRIMS_PER_BATCH;
        for (Queue queue : saving) {
            if (queue.isIn(this)) {
                allowance = queue.save(Math.max(1, allowance));
                queue.changed = false;
                if (queue.needsTrim()) {
                    changed(queue);
                }
            }
        }
        bodies.save();
        if (nextId != savedNextId) {
            transaction.put(
                    KeySpace.NEXT_ID.key().toBytes(), new Writer().i64(nextId).toBytes());
            savedNextId = nextId;
        }
    }

    long adopt(Queue queue) {
        queues.put(nextId, queue);
        queue.changed = false;
        changed(queue);
        return nextId++;
    }

    void forget(Queue queue) {
        queues.remove(queue.id());
        transaction.delete(KeySpace.QUEUE.key(queue.id()));
    }

    void changed(Queue queue) {
        if (!queue.changed) {
            queue.changed = true;
            changed.add(queue);
        }
    }

    void resized(long addedMessages, long oldBytes, long newBytes) {
        totalMessages += addedMessages;
        totalBytes += newBytes - oldBytes;
        occupiedQueues += Long.signum(newBytes) - Long.signum(oldBytes);
    }

    long addBody(Run run) {
        return bodies.add(run, () -> nextId++);
    }

    Run load(Segment.Item item) {
        return item.body() == 0 ? item.run() : item.run().holding(bodies.get(item.body()), 0, item.size());
    }

    void release(Segment.Item item) {
        if (item.body() != 0) {
            bodies.release(item.body(), item.size());
        } else {
            transaction.freed(item.size());
        }
    }

    /** Opens a cursor on the segments of a queue that end in a range. */
    Store.Cursor segments(long queueId, long from, long to) {
        byte[] first = Segment.key(queueId, from);
        byte[] end = Segment.key(queueId, to);
        Store copy = cache.of(queueId);
        return copy != null ? copy.scan(first, end) : transaction.scan(first, end);
    }

    void putSegment(byte[] key, Segment segment) {
        byte[] value = segment.items.isEmpty() ? null : segment.toBytes();
        cache.put(key, value);
        if (value == null) {
            transaction.delete(key);
        } else {
            transaction.put(key, value);
            expiries.add(segment.sweepAt, key);
        }
    }

    void deleteSegment(byte[] key, Segment segment) {
        cache.put(key, null);
        transaction.delete(key);
        expiries.remove(segment.sweepAt, key);
    }
}
