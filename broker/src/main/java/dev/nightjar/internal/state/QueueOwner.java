package dev.nightjar.internal.state;

import dev.nightjar.internal.queue.MessageRange;
import dev.nightjar.internal.queue.Queue;
import dev.nightjar.internal.store.CommitBudget;
import dev.nightjar.mqtt.codec.DeliveryOptions;
import dev.nightjar.mqtt.topic.Recipient;
import org.jspecify.annotations.Nullable;

/** A subscriber whose messages wait in a queue: a session or a shared group. */
public abstract class QueueOwner extends Recipient implements Queue.Owner {
    QueueOwner() {}

    /** Returns the queue that new messages join, if there is one yet. */
    abstract @Nullable Queue queue();

    /** Tells whether the queue must survive a crash. */
    abstract boolean isQueueStored();

    /** Tells whether messages at this QoS are queued for a subscription with these options. */
    abstract boolean queues(int qos, DeliveryOptions options);

    abstract boolean hasEnded();

    /** Estimates what queueing a range would cost of the commit's budget. */
    long queueingBytes(MessageRange range, Publisher publisher) {
        return CommitBudget.APPEND_BYTES + CommitBudget.QUEUE_BYTES;
    }

    /** Tells whether retained messages are queued even at QoS 0, because no later replay would bring them. */
    boolean queuesRetained() {
        return false;
    }

    String displayName() {
        return name();
    }

    @Override
    public final String clientId() {
        return name();
    }
}
