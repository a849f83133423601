package dev.nightjar.internal.state;

import dev.nightjar.admin.Fate;
import dev.nightjar.internal.queue.MessageRange;
import dev.nightjar.internal.queue.Queue;
import dev.nightjar.internal.queue.QueueStore;
import dev.nightjar.internal.store.KeySpace;
import dev.nightjar.internal.store.Transaction;
import dev.nightjar.mqtt.codec.Reader;
import dev.nightjar.mqtt.codec.Writer;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/**
 * The messages that wait for a shared group's members. What a member returns is older than the rest, so it forms a
 * separate queue that goes first.
 */
final class GroupQueue {
    private static final int PAGE_BYTES = 64 << 10;

    /** Assigns what it can of a range, and returns the rest. */
    interface Assigner {
        @Nullable
        MessageRange assign(MessageRange range);
    }

    private final Commit commit;
    private final Transaction transaction;
    private final QueueStores queues;
    private final QueueOwner group;
    /** In the order of delivery. New messages join the last, which always exists. */
    private final ArrayDeque<Queue> parts = new ArrayDeque<>(1);
    /** The front of the first queue, read ahead. */
    private ArrayDeque<MessageRange> readAhead = new ArrayDeque<>(0);

    private boolean stored;

    /** Makes an empty queue in memory or, if the group's record is not empty, loads its stored queues. */
    GroupQueue(Commit commit, Transaction transaction, QueueStores queues, QueueOwner group, byte[] record) {
        this.commit = commit;
        this.transaction = transaction;
        this.queues = queues;
        this.group = group;
        stored = record.length > 0;
        for (var in = Reader.of(record); in.hasMore(); ) {
            parts.add(queues.stored().attach(in.i64(), group));
        }
        if (!stored) {
            parts.add(queues.inMemory().create(group));
        }
    }

    Queue last() {
        return parts.getLast();
    }

    boolean isStored() {
        return stored;
    }

    boolean isEmpty() {
        return parts.size() == 1 && last().size() == 0;
    }

    /** Adds an empty queue that goes before all others. */
    Queue addFirst() {
        parts.addFirst(queues.of(group).create(group));
        dropReadAhead();
        save();
        return parts.getFirst();
    }

    void setStored(boolean wanted) {
        if (wanted != stored) {
            QueueStore source = queues.of(group);
            stored = wanted;
            parts.forEach(queue -> source.move(queue, queues.of(group)));
            save();
            if (!stored) {
                transaction.delete(key());
            }
        }
    }

    /** Assigns the oldest range, or as much of it as members take. Returns false if nothing waits. */
    boolean assignNext(Assigner assigner) {
        Queue queue = parts.getFirst();
        long head = queue.progress().head();
        if (head == queue.tail()) {
            if (parts.size() == 1) {
                return false;
            }
            parts.removeFirst().abandon();
            save();
            return true;
        }
        if (readAhead.isEmpty()) {
            readAhead.addAll(queue.read(head, PAGE_BYTES).ranges());
        }
        if (stored) {
            commit.requireSync(); // Otherwise a crash could assign the same QoS 0 message twice.
        }
        MessageRange range = readAhead.poll();
        MessageRange rest = range == null ? null : assigner.assign(range);
        queue.acknowledge(head, range == null ? queue.tail() : rest == null ? range.end() : rest.first());
        if (rest != null) {
            readAhead.addFirst(rest);
        }
        return true;
    }

    void dropReadAhead() {
        readAhead = new ArrayDeque<>(0);
    }

    /** Discards every message, and returns how many there were. */
    long abandon(StateTrace trace) {
        long count = parts.stream().mapToLong(Queue::size).sum();
        for (Queue queue : parts) {
            trace.emptying(group, queue, Fate.SESSION_ENDED, "the last member left the group");
            queue.abandon();
        }
        if (stored) {
            transaction.delete(key());
        }
        return count;
    }

    private void save() {
        if (stored) {
            var ids = new Writer();
            parts.forEach(queue -> ids.i64(queue.id()));
            transaction.put(key(), ids.toBytes());
        }
    }

    private byte[] key() {
        return KeySpace.GROUP.key().string(group.name()).toBytes();
    }
}
