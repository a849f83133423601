package dev.nightjar.internal.queue;

import static java.util.Objects.requireNonNull;

import dev.nightjar.internal.store.CommitBudget;
import dev.nightjar.internal.store.KeySpace;
import dev.nightjar.internal.store.Pressure;
import dev.nightjar.internal.store.StoreException;
import dev.nightjar.internal.store.StoreUsage;
import dev.nightjar.internal.store.Transaction;
import dev.nightjar.mqtt.codec.Reader;
import dev.nightjar.util.Text;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The queues of one store: creates, loads and saves them, and schedules their clean-up. */
public final class QueueStore {
    /** Ranges to delete in one commit, beyond one chunk for each queue, so that deleting a huge queue causes no pause. */
    private static final int TRIMS_PER_COMMIT = 8192;

    private static final long SMALL_QUEUE_BYTES = 16 << 10;

    private final Transaction transaction;
    private final CommitBudget budget;
    private final ChunkStore chunks;
    private final Map<Long, Queue> queues = new LinkedHashMap<>();
    /** A queue adds itself here at its first change in a commit. */
    private final List<Queue> changed = new ArrayList<>();
    /** The queues that have acknowledged chunks left to delete, in the order of their turns. */
    private final ArrayDeque<Queue> untrimmed = new ArrayDeque<>();

    private StoreUsage usage = new StoreUsage(0, Long.MAX_VALUE, 0);

    /** Loads the queues. Those that are not then attached to an owner are given up by {@link #abandonUnattached()}. */
    public QueueStore(Transaction transaction) {
        this.transaction = transaction;
        budget = transaction.budget();
        chunks = new ChunkStore(transaction);
        transaction.forEach(KeySpace.QUEUE, (key, value) -> {
            var queue = new Queue(chunks, changed, key.i64());
            queue.load(Reader.of(value));
            queues.put(queue.id(), queue);
        });
    }

    public Queue create(Queue.Owner owner) {
        var queue = new Queue(chunks, changed, chunks.newId());
        queue.setOwner(owner);
        queues.put(queue.id(), queue);
        queue.markChanged();
        return queue;
    }

    /** Returns a loaded queue, which from now on belongs to this owner. */
    public Queue attach(long id, Queue.Owner owner) {
        Queue queue = queues.get(id);
        if (queue == null) {
            throw new StoreException("the store has lost the queue of " + Text.quote(owner.name()));
        }
        queue.setOwner(owner);
        return queue;
    }

    /** Moves a queue to another store. Its messages keep their sequence numbers. */
    public void move(Queue queue, QueueStore target) {
        List<MessageRange> ranges = queue.removeAll();
        forget(queue);
        queue.refill(target.chunks, target.changed, ranges);
        target.queues.put(queue.id(), queue);
    }

    private void forget(Queue queue) {
        queues.remove(queue.id());
        transaction.delete(KeySpace.QUEUE.key(queue.id()));
    }

    /** Forgets what is not stored and affects later commits, as if the queues had just been loaded. */
    public void normalize() {
        chunks.forgetRecentBodies();
        untrimmed.clear();
        queues.values().forEach(Queue::normalize);
        abandonUnattached();
    }

    public void abandonUnattached() {
        for (Queue queue : queues.values()) {
            if (queue.owner() == null) {
                queue.abandonLoaded();
            }
            if (queue.owner() == null || queue.needsTrim()) {
                awaitTrim(queue);
            }
        }
    }

    /** Tells whether a queue is among the largest: not small, and at least the average of the non-empty ones. */
    public boolean isLarge(Queue queue) {
        return queue.bytes() > SMALL_QUEUE_BYTES && queue.bytes() >= chunks.totalBytes / chunks.nonEmptyQueues;
    }

    /** Returns the pressure, counting what this commit has added so far. */
    public Pressure pressure() {
        return usage.pressure(transaction.addedBytes() + chunks.openChunkBytes);
    }

    public boolean hasReserve() {
        return usage.hasReserve(transaction.addedBytes() + chunks.openChunkBytes);
    }

    public long messages() {
        return chunks.totalMessages;
    }

    public long bytes() {
        return chunks.totalBytes;
    }

    public Collection<Queue> all() {
        return queues.values();
    }

    /** Returns when {@link #begin} or {@link #save} next has work to do. */
    public long nextDeadline() {
        return changed.isEmpty() && untrimmed.isEmpty() ? chunks.nextExpiryMillis() : 0;
    }

    /** Begins a commit, and deletes some expired messages, so that their space does not wait for a reader. */
    public void begin(long nowMillis, StoreUsage roomNow, Queue.ExpiryListener listener) {
        usage = roomNow;
        chunks.nowMillis = nowMillis;
        budget.chargeTo(CommitBudget.Work.CLEAN_UP);
        // Half of the allowance is left for expiry.
        for (long turns = budget.allowanceBytes() / 2 / CommitBudget.QUEUE_BYTES;
                turns >= 0 && !untrimmed.isEmpty();
                turns--) {
            Queue queue = untrimmed.remove();
            queue.awaitsTrim = false;
            if (queues.get(queue.id()) == queue) {
                queue.markChanged();
            }
        }
        chunks.forEachExpired(key -> requireNonNull(queues.get(Chunk.queueId(key)))
                .expire(key, Chunk.of(requireNonNull(transaction.get(key))), listener));
    }

    /** Puts what the commit changed into the transaction. */
    public void save() {
        List<Queue> saving = List.copyOf(changed);
        changed.clear();
        long trims = 0;
        budget.chargeTo(CommitBudget.Work.CLEAN_UP);
        // Past the usual number, each queue may still delete one chunk, but only up to the budget.
        long maxTrims = TRIMS_PER_COMMIT + budget.allowanceBytes() / CommitBudget.APPEND_BYTES;
        for (Queue queue : saving) {
            if (queue.isIn(chunks)) {
                int allowance = trims < maxTrims ? (int) Math.max(1, TRIMS_PER_COMMIT - trims) : 0;
                trims += allowance - queue.finishCommit(allowance);
                if (queue.isDeleted()) {
                    forget(queue);
                } else {
                    transaction.put(KeySpace.QUEUE.key(queue.id()), queue.toBytes());
                }
                if (queue.needsTrim()) {
                    awaitTrim(queue);
                }
            }
        }
        chunks.save();
    }

    private void awaitTrim(Queue queue) {
        if (!queue.awaitsTrim) {
            queue.awaitsTrim = true;
            untrimmed.add(queue);
        }
    }
}
