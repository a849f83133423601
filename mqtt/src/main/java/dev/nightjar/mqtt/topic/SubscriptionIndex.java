package dev.nightjar.mqtt.topic;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.nightjar.mqtt.codec.Bytes;
import dev.nightjar.mqtt.codec.Subscription;
import dev.nightjar.mqtt.topic.TrieNode.LinkedEntry;
import dev.nightjar.mqtt.topic.TrieNode.Partition;

/**
 * A tree of filters that every thread searches without a lock, through a {@link TopicMatcher} of its own. Subscriptions lie
 * in up to 64 partitions. Any thread can see which partitions match a topic; only a partition's owner sees who is in it.
 */
public final class SubscriptionIndex<R extends Recipient> {
    public static final int PARTITIONS = Long.SIZE;

    private static final int NODE_BYTES = 88;
    private static final int ENTRY_BYTES = 230;
    private static final int LISTED_ONLY_BYTES = 80;

    final TrieNode<R> root = new TrieNode<>(null, 0, Bytes.NONE);

    private final Levels levels = new Levels();
    private volatile int version;
    private volatile long heapBytes;

    public synchronized IndexEntry<R> add(int partitionNumber, R recipient, Subscription subscription) {
        byte[] filter = subscription.topicFilter().getBytes(UTF_8);
        levels.split(filter, 0, filter.length);
        long added = (long) ENTRY_BYTES + subscription.filter().length();
        TrieNode<R> node = root;
        for (int level = 0; level < levels.count(); level++) {
            TrieNode<R> child = node.filterChild(levels, level);
            if (child == null) {
                child = node.add(levels, level);
                added += NODE_BYTES + child.longName.length;
            }
            node = child;
        }
        var entry = new LinkedEntry<>(recipient, subscription);
        Partition.of(node, partitionNumber).add(entry);
        changed(added);
        return entry;
    }

    /** Moves an entry to another partition, which the caller owns. Other threads see it in at least one of the two. */
    public synchronized void move(IndexEntry<R> moved, int partitionNumber) {
        var entry = (LinkedEntry<R>) moved;
        Partition<R> from = requireNonNull(entry.partition);
        Partition<R> to = Partition.of(from.node, partitionNumber);
        from.remove(entry);
        to.add(entry);
        changed(0);
    }

    /** Makes an entry the first that a match finds among those with its filter. Doing this to all entries erases their history. Only for an index that one thread changes. */
    public void moveToFront(IndexEntry<R> moved) {
        if (moved instanceof LinkedEntry<R> entry && requireNonNull(entry.partition).node.subscriptions > 1) {
            synchronized (this) {
                requireNonNull(entry.partition).moveToFront(entry);
                changed(0);
            }
        }
    }

    /** Accounts for a subscription that matches nothing here, and is only kept to be listed. */
    public IndexEntry<R> listOnly(R recipient, Subscription subscription) {
        charge(LISTED_ONLY_BYTES);
        return new IndexEntry<>(recipient, subscription);
    }

    public synchronized void remove(IndexEntry<R> removed) {
        if (!(removed instanceof LinkedEntry<R> entry)) {
            charge(-LISTED_ONLY_BYTES);
            return;
        }
        Partition<R> partition = requireNonNull(entry.partition);
        partition.remove(entry);
        long freed = (long) ENTRY_BYTES + entry.subscription().filter().length();
        for (TrieNode<R> node = partition.node; node.parent != null && node.isUnused(); node = node.parent) {
            node.parent.remove(node);
            freed += NODE_BYTES + node.longName.length;
        }
        changed(-freed);
    }

    /** Adds to {@link #heapBytes()} what is kept elsewhere for a subscription. */
    public synchronized void charge(long bytes) {
        heapBytes += bytes;
    }

    private synchronized void changed(long bytes) {
        heapBytes += bytes;
        version++;
    }

    /** Returns an estimate of the heap that the subscriptions take. */
    public long heapBytes() {
        return heapBytes;
    }

    int version() {
        return version;
    }
}
