package dev.nightjar.state;

import dev.nightjar.api.Discard;
import dev.nightjar.queue.Queue;
import dev.nightjar.queue.QueueStore;
import dev.nightjar.queue.Run;
import dev.nightjar.store.Pressure;
import dev.nightjar.topic.Recipient;
import dev.nightjar.wire.Grant;
import org.jspecify.annotations.Nullable;

/** A subscriber that holds messages in a queue: a session or a shared group. */
public abstract sealed class Holder extends Recipient implements Queue.Owner permits SessionState, Group {
    final Step step;

    @Nullable
    Queue queue;

    Holder(Step step) {
        this.step = step;
    }

    /** Tells whether a message must pass through the log, given the lanes that match it in the state's index. */
    public static boolean anyQueues(long laneBits, int qos) {
        return (laneBits & (1L << Step.GROUP_LANE | (qos > 0 ? 1L << Step.QUEUEING_LANE : 0))) != 0;
    }

    /** Tells whether the queue must survive a crash. */
    abstract boolean isQueueStored();

    /** Tells whether messages at this QoS would be queued under this grant. */
    abstract boolean queues(int qos, Grant grant);

    /** Takes published messages, which {@code shared} says that other holders take too. */
    abstract void take(Run run, Grant grant, boolean shared);

    final QueueStore queueStore() {
        return isQueueStored() ? step.storedQueues : step.transientQueues;
    }

    final Pressure pressure() {
        return isQueueStored() ? step.storePressure : step.transientPressure;
    }

    /** Tells whether more messages must be refused. The largest queues are first, so that they do not stop the rest. */
    final boolean isOutOfRoom() {
        return pressure() == Pressure.FULL
                || (pressure() == Pressure.HIGH && queue != null && queueStore().isLarge(queue));
    }

    /** Adds to the queue. Whoever published the messages is answered only once they are on disk. */
    final Run append(Queue target, Run run, Grant grant, @Nullable String group, boolean shared) {
        if (run.qos() > 0 && isQueueStored()) {
            step.requireSync();
        }
        return target.append(run, grant, group, shared);
    }

    final void abandonQueue() {
        if (queue != null) {
            step.discard(name(), Discard.SESSION_ENDED, queue.size());
            queue.abandon();
            queue = null;
        }
    }

    @Override
    public final String clientId() {
        return name();
    }

    @Override
    public void expired(long count) {
        step.discard(name(), Discard.EXPIRED, count);
    }
}
