package dev.nightjar.internal.state;

import dev.nightjar.mqtt.topic.SubscriptionIndex;

/** The partitions of the state machine's subscription index. Any thread can ask which of them match a topic. */
public final class IndexPartitions {
    /** The subscriptions that queue QoS 1 and 2 messages. */
    static final int QUEUEING = 0;

    /** The shared groups and feeds, which queue messages of any QoS. */
    static final int ANY_QOS = 1;

    /** Durable QoS 0 subscriptions. They queue nothing, but add their identifiers to overlapping subscriptions. */
    static final int PASSIVE = 2;

    /** Each remaining partition has the subscriptions of one node's connected clients. */
    private static final int FIRST_NODE_PARTITION = 3;

    static final long OF_QUEUE_OWNERS = (1L << FIRST_NODE_PARTITION) - 1;

    /** A node epoch modulo this number picks the node's partition. */
    public static final int MOST_NODES = SubscriptionIndex.PARTITIONS - FIRST_NODE_PARTITION;

    private IndexPartitions() {}

    /** Returns a bit for each partition that would queue a message. */
    public static long queueing(int qos) {
        return 1L << ANY_QOS | (qos > 0 ? 1L << QUEUEING : 0);
    }

    static int ofNode(int nodeEpoch) {
        return FIRST_NODE_PARTITION + nodeEpoch % MOST_NODES;
    }

    public static long ofOtherNodes(int nodeEpoch) {
        return ~OF_QUEUE_OWNERS & ~(1L << ofNode(nodeEpoch));
    }

    static boolean hasSubscriber(long partitionBits, int qos) {
        return (partitionBits & (queueing(qos) | ~OF_QUEUE_OWNERS)) != 0;
    }
}
