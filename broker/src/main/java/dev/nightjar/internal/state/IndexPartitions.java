package dev.nightjar.internal.state;

import dev.nightjar.mqtt.topic.SubscriptionIndex;

/** How the state machine's index is laid out. Any thread can see which lanes match a topic. */
public final class IndexPartitions {
    /** The subscriptions that queue QoS 1 and 2 messages. */
    static final int QUEUEING = 0;

    /** The shared groups and feeds, which queue messages of any QoS. */
    static final int ANY_QOS = 1;

    /** The QoS 0 subscriptions of durable sessions, which only lend their identifiers to overlapping ones. */
    static final int PASSIVE = 2;

    /** Each of the other lanes has the subscriptions of one node's connected clients. */
    private static final int FIRST_OF_NODES = 3;

    static final long OF_QUEUE_OWNERS = (1L << FIRST_OF_NODES) - 1;

    /** A seat's remainder by this picks its lane. */
    public static final int MOST_NODES = SubscriptionIndex.PARTITIONS - FIRST_OF_NODES;

    private IndexPartitions() {}

    /** Returns the bits of the lanes that would queue a message. */
    public static long queueing(int qos) {
        return 1L << ANY_QOS | (qos > 0 ? 1L << QUEUEING : 0);
    }

    static int ofNode(int nodeEpoch) {
        return FIRST_OF_NODES + nodeEpoch % MOST_NODES;
    }

    public static long ofOtherNodes(int nodeEpoch) {
        return ~OF_QUEUE_OWNERS & ~(1L << ofNode(nodeEpoch));
    }

    static boolean hasSubscriber(long partitionBits, int qos) {
        return (partitionBits & (queueing(qos) | ~OF_QUEUE_OWNERS)) != 0;
    }
}
