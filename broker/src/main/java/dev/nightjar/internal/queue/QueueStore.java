package dev.nightjar.internal.queue;

import static java.util.Objects.requireNonNull;

import dev.nightjar.internal.store.CommitBudget;
import dev.nightjar.internal.store.Deadlines;
import dev.nightjar.internal.store.KeySpace;
import dev.nightjar.internal.store.Pressure;
import dev.nightjar.internal.store.Room;
import dev.nightjar.internal.store.StoreException;
import dev.nightjar.internal.store.Transaction;
import dev.nightjar.mqtt.codec.Bytes;
import dev.nightjar.mqtt.codec.Reader;
import dev.nightjar.mqtt.codec.Writer;
import dev.nightjar.util.Text;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** All the queues of one store, and what they have in common: ids, bodies, expiry and the work of saving. */
public final class QueueStore {
    /** Runs to delete in one batch, beyond one segment for each queue, so that a huge queue goes without a pause. */
    private static final int TRIMS_PER_BATCH = 8192;

    private static final long SMALL_QUEUE_BYTES = 16 << 10;

    final Transaction transaction;
    final CommitBudget budget;
    long nowMillis;

    private final Bodies bodies;
    private final Deadlines expiries;
    private final Map<Long, Queue> queues = new LinkedHashMap<>();
    private List<Queue> changed = new ArrayList<>();
    /** The queues that have settled segments left to delete, in the order of their turns. */
    private final ArrayDeque<Queue> untrimmed = new ArrayDeque<>();

    private Room room = new Room(0, Long.MAX_VALUE, 0);
    /** What the segments that are still open will take. */
    long openSegmentBytes;

    private long nextId;
    private long savedNextId;
    private long totalMessages;
    private long totalBytes;
    private long occupiedQueues;

    /** Loads the queues. Those that no owner then claims are given up by {@link #abandonUnclaimed()}. */
    public QueueStore(Transaction transaction) {
        this.transaction = transaction;
        budget = transaction.budget();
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

    /** Takes over what is known of the same queues' growth, which is not stored. */
    public void inheritGrowth(QueueStore earlier) {
        queues.forEach(
                (id, queue) -> Optional.ofNullable(earlier.queues.get(id)).ifPresent(queue::inheritGrowth));
    }

    public void abandonUnclaimed() {
        for (Queue queue : queues.values()) {
            if (queue.owner() == null) {
                queue.abandonLoaded();
            }
            if (queue.owner() == null || queue.needsTrim()) {
                awaitTrim(queue);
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

    public Collection<Queue> all() {
        return queues.values();
    }

    /** Returns when {@link #begin} or {@link #save} next has work to do. */
    public long nextDeadline() {
        return changed.isEmpty() && untrimmed.isEmpty() ? expiries.earliestMillis() : 0;
    }

    /** Begins a batch, and drops some of the runs that have expired, so that they need not wait for a reader. */
    public void begin(long nowMillis, Room roomNow) {
        room = roomNow;
        this.nowMillis = nowMillis;
        budget.chargeTo(CommitBudget.Work.CLEAN_UP);
        // Half of the allowance is left for expiry.
        for (long turns = budget.allowanceBytes() / 2 / CommitBudget.QUEUE_BYTES;
                turns >= 0 && !untrimmed.isEmpty();
                turns--) {
            Queue queue = untrimmed.remove();
            queue.awaitsTrim = false;
            if (queues.get(queue.id()) == queue) {
                changed(queue);
            }
        }
        expiries.handleDue(nowMillis, key -> {
            Segment segment = Segment.of(requireNonNull(transaction.get(key)));
            requireNonNull(queues.get(Segment.queueId(key))).sweep(key, segment, nowMillis);
        });
    }

    /** Puts what the batch changed into the transaction. */
    public void save() {
        List<Queue> saving = changed;
        changed = new ArrayList<>();
        long trims = 0;
        budget.chargeTo(CommitBudget.Work.CLEAN_UP);
        // Past the usual number, each queue may still delete one segment, but only up to the budget.
        long mostTrims = TRIMS_PER_BATCH + budget.allowanceBytes() / CommitBudget.APPEND_BYTES;
        for (Queue queue : saving) {
            if (queue.isIn(this)) {
                int allowance = trims < mostTrims ? (int) Math.max(1, TRIMS_PER_BATCH - trims) : 0;
                trims += allowance - queue.save(allowance);
                queue.changed = false;
                if (queue.needsTrim()) {
                    awaitTrim(queue);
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

    private void awaitTrim(Queue queue) {
        if (!queue.awaitsTrim) {
            queue.awaitsTrim = true;
            untrimmed.add(queue);
        }
    }

    long adopt(Queue queue) {
        queues.put(nextId, queue);
        queue.changed = false;
        queue.awaitsTrim = false;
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
            budget.spend(CommitBudget.QUEUE_BYTES);
            changed.add(queue);
        }
    }

    void resized(long addedMessages, long oldBytes, long newBytes) {
        totalMessages += addedMessages;
        totalBytes += newBytes - oldBytes;
        occupiedQueues += Long.signum(newBytes) - Long.signum(oldBytes);
    }

    long addBody(MessageRange range, Sharing sharing) {
        return bodies.add(range, sharing, () -> nextId++);
    }

    MessageRange load(Segment.Item item) {
        return item.body() == 0 ? item.range() : item.range().holding(bodies.get(item.body()), 0, item.size());
    }

    void release(Segment.Item item) {
        if (item.body() != 0) {
            bodies.release(item.body(), item.size());
        } else {
            transaction.freed(item.size());
        }
    }

    void insertSegment(byte[] key, Segment segment) {
        transaction.insert(key, segment.toBytes());
        expiries.add(segment.sweepAt, key);
    }

    void deleteSegment(byte[] key, Segment segment) {
        transaction.delete(key);
        expiries.remove(segment.sweepAt, key);
    }
}
