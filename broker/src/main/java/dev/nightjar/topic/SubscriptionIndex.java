package dev.nightjar.topic;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.nightjar.wire.Bytes;
import dev.nightjar.wire.Subscription;

/**
 * A tree of filters that every thread searches without a lock, through a {@link Matcher} of its own. Subscriptions lie
 * in up to 64 lanes. Any thread can see which lanes match a topic; only a lane's owner sees who is in it.
 */
public final class SubscriptionIndex<R extends Recipient> {
    public static final int LANES = Long.SIZE;

    private static final int NODE_BYTES = 88;
    private static final int ENTRY_BYTES = 230;
    private static final int NOTE_BYTES = 80;

    final Node<R> root = new Node<>(null, 0, Bytes.NONE);

    private final Levels levels = new Levels();
    private volatile int version;
    private volatile long heapBytes;

    public synchronized Entry<R> add(int laneNumber, R recipient, Subscription subscription) {
        byte[] filter = subscription.topicFilter().getBytes(UTF_8);
        levels.split(filter, 0, filter.length);
        long added = (long) ENTRY_BYTES + subscription.filter().length();
        Node<R> node = root;
        for (int level = 0; level < levels.count(); level++) {
            Node<R> child = node.filterChild(levels, level);
            if (child == null) {
                child = node.add(levels, level);
                added += NODE_BYTES + child.longName.length;
            }
            node = child;
        }
        var entry = new Entry<>(recipient, subscription);
        Lane.of(node, laneNumber).add(entry);
        changed(added);
        return entry;
    }

    /** Moves an entry to another lane, which the caller owns. Other threads see it in at least one of the two. */
    public synchronized void move(Entry<R> entry, int laneNumber) {
        Lane<R> from = requireNonNull(entry.lane);
        Lane<R> to = Lane.of(from.node, laneNumber);
        from.remove(entry);
        to.add(entry);
        changed(0);
    }

    /** Accounts for a subscription that is only to be listed, and matches nothing. */
    public Entry<R> note(R recipient, Subscription subscription) {
        charge(NOTE_BYTES);
        return new Entry<>(recipient, subscription);
    }

    public synchronized void remove(Entry<R> entry) {
        if (entry.lane == null) {
            charge(-NOTE_BYTES);
            return;
        }
        entry.lane.remove(entry);
        long freed = (long) ENTRY_BYTES + entry.subscription.filter().length();
        for (Node<R> node = entry.lane.node; node.parent != null && node.isUnused(); node = node.parent) {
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
