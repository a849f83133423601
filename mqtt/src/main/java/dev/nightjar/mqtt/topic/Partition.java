package dev.nightjar.mqtt.topic;

import org.jspecify.annotations.Nullable;

/** The subscriptions with one filter that one thread owns. Only that thread changes its entries. Others may read them for an estimate. */
final class Partition<R extends Recipient> {
    final TrieNode<R> node;
    final int number;
    volatile @Nullable Partition<R> next;

    @Nullable
    IndexEntry<R> first;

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

    void add(IndexEntry<R> entry) {
        node.subscriptions++;
        entry.partition = this;
        entry.previous = null;
        entry.next = first;
        if (first != null) {
            first.previous = entry;
        }
        first = entry;
    }

    void remove(IndexEntry<R> entry) {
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
