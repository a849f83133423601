package dev.nightjar.state;

import dev.nightjar.admin.Fate;
import dev.nightjar.api.Discard;
import dev.nightjar.queue.Deal;
import dev.nightjar.queue.Queue;
import dev.nightjar.queue.QueueStore;
import dev.nightjar.queue.Run;
import dev.nightjar.queue.Sharing;
import dev.nightjar.store.CommitBudget;
import dev.nightjar.store.Pressure;
import dev.nightjar.topic.Recipient;
import dev.nightjar.wire.Grant;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A subscriber that holds messages in a queue: a session or a shared group. */
public abstract sealed class Holder extends Recipient implements Queue.Owner permits SessionState, Group {
    final Step step;

    Holder(Step step) {
        this.step = step;
    }

    /** Returns the queue that new messages join, if there is one yet. */
    abstract @Nullable Queue queue();

    /** Tells whether the queue must survive a crash. */
    abstract boolean isQueueStored();

    /** Tells whether messages at this QoS would be queued under this grant. */
    abstract boolean queues(int qos, Grant grant);

    /** Takes published messages. */
    abstract void take(Run run, Grant grant, Sharing sharing, Publisher publisher);

    /** Estimates what {@link #take} would cost of the commit's budget. */
    long takingBytes(Run run, Publisher publisher) {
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
    final Run append(Queue target, Run run, Grant grant, @Nullable Deal deal, Sharing sharing) {
        if (run.qos() > 0 && isQueueStored()) {
            step.requireSync();
        }
        return target.append(run, grant, deal, sharing);
    }

    /** Tells running traces that a queue is about to be emptied. What they saw arrive lies at its end. */
    final void traceLoss(Queue queue, Fate fate, String detail) {
        if (isTraced() && step.traceReadsLeftBytes > 0) {
            for (Run run : queue.newestUnsent(step.traceReadsLeftBytes)) {
                step.traceReadsLeftBytes -= run.size();
                step.trace(run, name(), fate, detail);
            }
        }
    }

    /** A feed's queue holds its messages in wrappers, which no trace would know. */
    private boolean isTraced() {
        return step.tracer != null && !name().startsWith(OwnIds.FEED);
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
    public final void expiring(Supplier<Run> run) {
        if (isTraced()) {
            step.trace(run.get(), name(), Fate.EXPIRED, "while it waited");
        }
    }
}
