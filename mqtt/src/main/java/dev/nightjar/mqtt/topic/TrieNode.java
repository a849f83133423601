package dev.nightjar.mqtt.topic;

import dev.nightjar.mqtt.codec.Bytes;
import dev.nightjar.mqtt.codec.Subscription;
import org.jspecify.annotations.Nullable;

/** One level of the filter tree. Changed under the index's lock and read by any thread without one. */
final class TrieNode<R extends Recipient> {
    private static final TrieNode<?>[] NO_CHILDREN = new TrieNode<?>[1];
    /** Fills the slot of a removed child, so that readers never miss one that lies behind it. */
    private static final TrieNode<?> REMOVED = new TrieNode<>(null, Long.MAX_VALUE, Bytes.NONE);

    final @Nullable TrieNode<R> parent;
    private final long key;
    final byte[] longName;

    volatile @Nullable TrieNode<R> anyLevel;
    volatile @Nullable TrieNode<R> anyRest;
    /** A bit for each partition that has subscriptions with exactly this filter. */
    volatile long partitionBits;

    /** How many there are, in all partitions. It only estimates work, so a stale value does no harm. */
    int subscriptions;

    volatile @Nullable Partition<R> partitions;

    // Open addressing, at most half full. A child's final fields make it safe to read as soon as it is seen.
    private volatile @Nullable TrieNode<?>[] children = NO_CHILDREN;

    private int childCount;
    private int usedSlots;

    TrieNode(@Nullable TrieNode<R> parent, long key, byte[] longName) {
        this.parent = parent;
        this.key = key;
        this.longName = longName;
    }

    @SuppressWarnings("unchecked") // Children are added only by add(), with this node's type.
    @Nullable
    TrieNode<R> child(Levels levels, int level) {
        @Nullable TrieNode<?>[] table = children;
        long wanted = levels.key(level);
        for (int slot = firstSlot(wanted, table); ; slot = (slot + 1) & (table.length - 1)) {
            TrieNode<?> child = table[slot];
            if (child == null || (child.key == wanted && (wanted >= 0 || levels.hasName(level, child.longName)))) {
                return (TrieNode<R>) child;
            }
        }
    }

    /** Returns the child for a level of a filter, where wildcards stand for themselves. */
    @Nullable
    TrieNode<R> filterChild(Levels levels, int level) {
        long wanted = levels.key(level);
        return wanted == Levels.ANY_LEVEL ? anyLevel : wanted == Levels.ANY_REST ? anyRest : child(levels, level);
    }

    TrieNode<R> add(Levels levels, int level) {
        var child = new TrieNode<>(this, levels.key(level), levels.longName(level));
        if (child.key == Levels.ANY_LEVEL) {
            anyLevel = child;
        } else if (child.key == Levels.ANY_REST) {
            anyRest = child;
        } else {
            childCount++;
            if (2 * ++usedSlots > children.length) {
                rebuild();
                usedSlots = childCount;
            }
            insert(children, child);
        }
        return child;
    }

    void remove(TrieNode<R> child) {
        if (child == anyLevel) {
            anyLevel = null;
        } else if (child == anyRest) {
            anyRest = null;
        } else {
            children[slotOf(child, child.key, children)] = REMOVED;
            if (8 * --childCount < children.length) {
                rebuild();
                usedSlots = childCount;
            }
        }
    }

    @SuppressWarnings("ReferenceEquality") // It asks whether they are the same object.
    boolean hasNamedChildren() {
        return children != NO_CHILDREN;
    }

    boolean isUnused() {
        return partitionBits == 0 && childCount == 0 && anyLevel == null && anyRest == null;
    }

    private void rebuild() {
        // At most a third full afterwards, so that adding and removing in turn does not rebuild each time.
        int size = childCount == 1 ? 2 : Integer.highestOneBit(3 * childCount) * 2;
        @Nullable TrieNode<?>[] table = childCount == 0 ? NO_CHILDREN : new TrieNode<?>[size];
        for (TrieNode<?> child : children) {
            if (child != null && child != REMOVED) {
                insert(table, child);
            }
        }
        children = table;
    }

    private static void insert(@Nullable TrieNode<?>[] table, TrieNode<?> child) {
        table[slotOf(null, child.key, table)] = child;
    }

    private static int slotOf(@Nullable TrieNode<?> wanted, long key, @Nullable TrieNode<?>[] table) {
        int slot = firstSlot(key, table);
        while (table[slot] != wanted) {
            slot = (slot + 1) & (table.length - 1);
        }
        return slot;
    }

    private static int firstSlot(long key, @Nullable TrieNode<?>[] table) {
        return (int) (Levels.mix(key) >>> 36) & (table.length - 1);
    }

    @Nullable
    Partition<R> partition(int number) {
        Partition<R> partition = partitions;
        while (partition != null && partition.number != number) {
            partition = partition.next;
        }
        return partition;
    }

    /** An entry that matches messages, and so is in the list of a partition. */
    static final class LinkedEntry<R extends Recipient> extends IndexEntry<R> {
        @Nullable
        Partition<R> partition;

        @Nullable
        LinkedEntry<R> previous;

        @Nullable
        LinkedEntry<R> next;

        LinkedEntry(R recipient, Subscription subscription) {
            super(recipient, subscription);
        }
    }

    /** The subscriptions with this node's filter that one thread owns. Only that thread changes them. Others may read them for an estimate. */
    static final class Partition<R extends Recipient> {
        final TrieNode<R> node;
        final int number;
        volatile @Nullable Partition<R> next;

        @Nullable
        LinkedEntry<R> first;

        private Partition(TrieNode<R> node, int number) {
            this.node = node;
            this.number = number;
        }

        static <R extends Recipient> Partition<R> of(TrieNode<R> node, int number) {
            Partition<R> partition = node.partition(number);
            if (partition == null) {
                partition = new Partition<>(node, number);
                partition.next = node.partitions;
                node.partitions = partition;
                long bits = node.partitionBits | 1L << number;
                node.partitionBits = bits;
            }
            return partition;
        }

        void add(LinkedEntry<R> entry) {
            node.subscriptions++;
            entry.partition = this;
            entry.previous = null;
            entry.next = first;
            if (first != null) {
                first.previous = entry;
            }
            first = entry;
        }

        void moveToFront(LinkedEntry<R> entry) {
            if (entry.previous != null) {
                remove(entry);
                add(entry);
            }
            if (node.partitions != this) {
                unlink();
                next = node.partitions;
                node.partitions = this;
            }
        }

        void remove(LinkedEntry<R> entry) {
            node.subscriptions--;
            if (entry.previous == null) {
                first = entry.next;
            } else {
                entry.previous.next = entry.next;
            }
            if (entry.next != null) {
                entry.next.previous = entry.previous;
            }
            if (first == null) {
                leaveNode();
            }
        }

        private void leaveNode() {
            long bits = node.partitionBits & ~(1L << number);
            node.partitionBits = bits;
            unlink();
        }

        private void unlink() {
            if (node.partitions == this) {
                node.partitions = next;
            }
            for (Partition<R> partition = node.partitions; partition != null; partition = partition.next) {
                if (partition.next == this) {
                    partition.next = next;
                }
            }
        }
    }
}
