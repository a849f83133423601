package dev.nightjar.internal.state;

import dev.nightjar.internal.queue.Queue;
import dev.nightjar.internal.queue.QueueStore;
import dev.nightjar.internal.store.MemoryStore;
import dev.nightjar.internal.store.Pressure;
import dev.nightjar.internal.store.StoreUsage;
import dev.nightjar.internal.store.Transaction;

/** The two places for queues: the store, and memory for those that need not survive a crash. */
final class QueueStores {
    private final QueueStore stored;
    private final QueueStore inMemory;
    private final Transaction memory;

    QueueStores(Transaction transaction, long memoryBytes) {
        stored = new QueueStore(transaction);
        memory = new Transaction(new MemoryStore(memoryBytes), transaction.budget());
        inMemory = new QueueStore(memory);
    }

    QueueStore stored() {
        return stored;
    }

    QueueStore inMemory() {
        return inMemory;
    }

    QueueStore of(QueueOwner owner) {
        return owner.isQueueStored() ? stored : inMemory;
    }

    boolean isStoreFull() {
        return stored.pressure() == Pressure.FULL;
    }

    /** Tells whether an owner can take no more. The largest queues are stopped first, so that the others can go on. */
    boolean isOutOfRoom(QueueOwner owner) {
        Pressure pressure = of(owner).pressure();
        Queue queue = owner.queue();
        return pressure == Pressure.FULL
                || (pressure == Pressure.HIGH && queue != null && of(owner).isLarge(queue));
    }

    void begin(long nowMillis, StoreUsage usage, Queue.ExpiryListener listener) {
        stored.begin(nowMillis, usage, listener);
        inMemory.begin(nowMillis, memory.usage(), listener);
    }

    /** Ends a commit, and returns when the queues next have work to do. */
    long save() {
        stored.save();
        inMemory.save();
        memory.commit();
        return Math.min(stored.nextDeadline(), inMemory.nextDeadline());
    }
}
