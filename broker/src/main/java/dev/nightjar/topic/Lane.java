package dev.nightjar.topic;

import org.jspecify.annotations.Nullable;

/** The subscriptions with one filter that one thread owns. Only that thread changes its entries. Others may read them for an estimate. */
final class Lane<R extends Recipient> {
    final Node<R> node;
    final int number;
    volatile @Nullable Lane<R> next;

    @Nullable
    Entry<R> first;

    private Lane(Node<R> node, int number) {
        this.node = node;
        this.number = number;
    }

    static <R extends Recipient> Lane<R> of(Node<R> node, int number) {
        Lane<R> lane = node.lane(number);
        if (lane == null) {
            lane = new Lane<>(node, number);
            lane.next = node.lanes;
            node.lanes = lane;
            long bits = node.laneBits | 1L << number;
            node.laneBits = bits;
        }
        return lane;
    }

    void add(Entry<R> entry) {
        node.subscriptions++;
        entry.lane = this;
        entry.previous = null;
        entry.next = first;
        if (first != null) {
            first.previous = entry;
        }
        first = entry;
    }

    void remove(Entry<R> entry) {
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
        long bits = node.laneBits & ~(1L << number);
        node.laneBits = bits;
        if (node.lanes == this) {
            node.lanes = next;
        }
        for (Lane<R> lane = node.lanes; lane != null; lane = lane.next) {
            if (lane.next == this) {
                lane.next = next;
            }
        }
    }
}
