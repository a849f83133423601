package dev.nightjar.internal.state;

import dev.nightjar.admin.Fate;
import dev.nightjar.api.Discard;
import dev.nightjar.internal.origin.OwnIds;
import dev.nightjar.internal.queue.MessageRange;
import dev.nightjar.internal.queue.Queue;
import dev.nightjar.internal.queue.QueueStore;
import dev.nightjar.internal.queue.SharedAssignment;
import dev.nightjar.internal.queue.Sharing;
import dev.nightjar.internal.store.CommitBudget;
import dev.nightjar.internal.store.Pressure;
import dev.nightjar.mqtt.codec.DeliveryOptions;
import dev.nightjar.mqtt.topic.Recipient;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A subscriber that holds messages in a queue: a session or a shared group. */
public abstract sealed class QueueOwner extends Recipient implements Queue.Owner permits SessionState, Group {
    final StateContext step;

    QueueOwner(StateContext step) {
        this.step = step;
    }

    /** Returns the queue that new messages join, if there is one yet. */
    abstract @Nullable Queue queue();

    /** Tells whether the queue must survive a crash. */
    abstract boolean isQueueStored();

    /** Tells whether messages at this QoS would be queued under this grant. */
    abstract boolean queues(int qos, DeliveryOptions options);

    /** Takes published messages. */
    abstract void take(MessageRange range, DeliveryOptions options, Sharing sharing, Publisher publisher);

    /** Estimates what {@link #take} would cost of the commit's budget. */
    long takingBytes(MessageRange range, Publisher publisher) {
        return CommitBudget.APPEND_BYTES + CommitBudget.QUEUE_BYTES;
    }

    abstract boolean hasEnded();

    /** Tells whether retained messages queue even at QoS 0, since no later replay would bring them. */
    boolean awaitsRetained() {
        return false;
    }

    final QueueStore queueStore() {
        return step.queues(isQueueStored());
    }

    /** Tells whether more messages must be refused. The largest queues are first, so that they do not stop the rest. */
    final boolean isOutOfRoom() {
        Pressure pressure = queueStore().pressure();
        Queue queue = queue();
        return pressure == Pressure.FULL
                || (pressure == Pressure.HIGH && queue != null && queueStore().isLarge(queue));
    }

    /** Adds to the queue. Whoever published the messages is answered only once they are on disk. */
    final MessageRange append(
            Queue target,
            MessageRange range,
            DeliveryOptions options,
            @Nullable SharedAssignment assignment,
            Sharing sharing) {
        if (range.qos() > 0 && isQueueStored()) {
            step.requireSync();
        }
        return target.append(range, options, assignment, sharing);
    }

    /** Tells running traces that a queue is about to be emptied. What they saw arrive lies at its end. */
    final void traceLoss(Queue queue, Fate fate, String detail) {
        if (isTraced() && step.traceReadsLeftBytes > 0) {
            for (MessageRange range : queue.newestUnsent(step.traceReadsLeftBytes)) {
                step.traceReadsLeftBytes -= range.size();
                step.trace(range, name(), fate, detail);
            }
        }
    }

    /** A feed's queue holds its messages in wrappers, which no trace would know. */
    private boolean isTraced() {
        return step.observer.wantsSteps() && !name().startsWith(OwnIds.FEED);
    }

    @Override
    public final String clientId() {
        return name();
    }

    @Override
    public void expired(long count) {
        step.discard(name(), Discard.EXPIRED, count);
    }

    @Override
    public final void expiring(Supplier<MessageRange> run) {
        if (isTraced()) {
            step.trace(run.get(), name(), Fate.EXPIRED, "while it waited");
        }
    }
}
