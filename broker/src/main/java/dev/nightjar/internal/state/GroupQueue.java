package dev.nightjar.internal.state;

import dev.nightjar.admin.Fate;
import dev.nightjar.internal.queue.MessageRange;
import dev.nightjar.internal.queue.Queue;
import dev.nightjar.internal.store.KeySpace;
import dev.nightjar.mqtt.codec.Reader;
import dev.nightjar.mqtt.codec.Writer;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/**
 * What waits for a shared group's members. What a member hands back is older than the rest, so it forms a queue of its
 * own that goes first.
 */
final class GroupQueue {
    private static final int PAGE_BYTES = 64 << 10;

    /** Deals what it can of a run, and returns the rest. */
    interface Dealer {
        @Nullable
        MessageRange deal(MessageRange range);
    }

    private final StateContext step;
    private final Group group;
    /** In the order in which they are dealt. New messages join the last, which always exists. */
    private final ArrayDeque<Queue> queues = new ArrayDeque<>(1);
    /** The front of the first queue, read ahead. */
    private ArrayDeque<MessageRange> front = new ArrayDeque<>(0);

    private boolean stored;

    /** Makes an empty queue in memory or, given a group's record, takes up its stored ones. */
    GroupQueue(StateContext step, Group group, byte[] record) {
        this.step = step;
        this.group = group;
        stored = record.length > 0;
        for (var in = Reader.of(record); in.hasMore(); ) {
            queues.add(step.storedQueues.claim(in.i64(), group));
        }
        if (!stored) {
            queues.add(step.transientQueues.create(group));
        }
    }

    Queue last() {
        return queues.getLast();
    }

    boolean isStored() {
        return stored;
    }

    boolean isEmpty() {
        return queues.size() == 1 && last().size() == 0;
    }

    /** Adds an empty queue that goes before all others. */
    Queue addFirst() {
        queues.addFirst(step.queues(stored).create(group));
        forgetFront();
        save();
        return queues.getFirst();
    }

    void setStored(boolean wanted) {
        if (wanted != stored) {
            stored = wanted;
            queues.forEach(queue -> queue.moveTo(step.queues(stored)));
            save();
            if (!stored) {
                step.transaction.delete(key());
            }
        }
    }

    /** Takes one step from the front. Returns false if nothing waits. */
    boolean dealNext(Dealer dealer) {
        Queue queue = queues.getFirst();
        long head = queue.progress().head();
        if (head == queue.tail()) {
            if (queues.size() == 1) {
                return false;
            }
            queues.removeFirst().abandon();
            save();
            return true;
        }
        if (front.isEmpty()) {
            front.addAll(queue.read(head, PAGE_BYTES).ranges());
        }
        if (stored) {
            step.requireSync(); // Or a crash could deal the same QoS 0 message twice.
        }
        MessageRange range = front.poll();
        MessageRange rest = range == null ? null : dealer.deal(range);
        queue.acknowledge(head, range == null ? queue.tail() : rest == null ? range.end() : rest.first());
        if (rest != null) {
            front.addFirst(rest);
        }
        return true;
    }

    void forgetFront() {
        front = new ArrayDeque<>(0);
    }

    /** Gives up every message, and returns how many there were. */
    long abandon() {
        long count = queues.stream().mapToLong(Queue::size).sum();
        for (Queue queue : queues) {
            group.traceLoss(queue, Fate.SESSION_ENDED, "the last member left the group");
            queue.abandon();
        }
        if (stored) {
            step.transaction.delete(key());
        }
        return count;
    }

    private void save() {
        if (stored) {
            var ids = new Writer();
            queues.forEach(queue -> ids.i64(queue.id()));
            step.transaction.put(key(), ids.toBytes());
        }
    }

    private byte[] key() {
        return KeySpace.GROUP.key().string(group.name()).toBytes();
    }
}
