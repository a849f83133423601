package dev.nightjar.state;

import dev.nightjar.admin.Fate;
import dev.nightjar.api.Discard;
import dev.nightjar.queue.Run;
import dev.nightjar.queue.Sharing;
import dev.nightjar.topic.Audience;
import dev.nightjar.wire.Grant;
import dev.nightjar.wire.Publication;

/** The steps by which an accepted run takes effect: it is retained, queued for each holder, and released for delivery. */
final class Distribution {
    private final Step step;
    private final Retained retained;
    private final Publication message = new Publication();

    Distribution(Step step, Retained retained) {
        this.step = step;
        this.retained = retained;
    }

    /** Takes every step at once. */
    void toAll(Publisher publisher, Burst burst, Run run, Audience<Holder> audience, boolean mayShed) {
        retain(publisher, run, mayShed);
        Sharing sharing = audience.size() > 1 ? Sharing.SAME_COMMIT : Sharing.NONE;
        for (int i = 0; i < audience.size(); i++) {
            queue(publisher, run, audience.recipient(i), audience.grant(i), sharing, mayShed);
        }
        step.deliver(burst, run.from(), run.to());
    }

    /** Offers a run to one holder. */
    void queue(Publisher publisher, Run run, Holder holder, Grant grant, Sharing sharing, boolean mayShed) {
        step.budget.spend(Long.BYTES); // Even passing a holder over takes time.
        if (!holder.queues(run.qos(), grant) && !(holder.awaitsRetained() && isRetained(run))) {
            if (!holder.isSending()) {
                step.trace(run, holder.name(), Fate.OFFLINE, "it is away, and QoS 0 is not queued");
            }
            return;
        }
        if (mayShed && holder.isOutOfRoom()) {
            step.discard(holder.name(), Discard.SHED, run.count());
            step.trace(run, holder.name(), Fate.SHED, "there is no room to store it");
        } else {
            holder.take(run, grant, sharing, publisher);
        }
    }

    private boolean isRetained(Run run) {
        message.read(run.data(), run.from());
        return message.retain();
    }

    /** Stores or removes the run's values, if it is of retained messages. */
    void retain(Publisher publisher, Run run, boolean mayShed) {
        if (isRetained(run)) {
            for (int at = run.from(); at < run.to(); ) {
                at = message.read(run.data(), at);
                retainMessage(publisher, mayShed);
            }
            // The program gets a receipt even at QoS 0.
            if (run.qos() > 0 || OwnIds.isOwn(publisher.clientId())) {
                step.requireSync();
            }
        }
    }

    private void retainMessage(Publisher publisher, boolean mayShed) {
        boolean removes = message.payloadLength() == 0;
        if (mayShed && !removes && step.isStoreFull()) {
            retained.remove(message); // The old value is no longer true.
            step.discard(OwnIds.shown(publisher.clientId()), Discard.SHED, 1);
            step.trace(message, publisher.clientId(), Fate.SHED, "there is no room to retain it");
        } else {
            retained.put(message, publisher);
            step.trace(message, publisher.clientId(), Fate.RETAINED, removes ? "it removes the retained value" : "");
        }
    }

    /** Tells whether a will must be shed. Nobody can be refused then, so it may use a full store's reserve first. */
    boolean mustShedWills() {
        // A replica has no queues in memory, and so no room for any. Before format 3, it took that for a full store.
        boolean countsMemory = !step.replica || step.bounds.commits().format() < 3;
        return !step.storedQueues.hasReserve() || (countsMemory && !step.transientQueues.hasReserve());
    }

    /** Lets go of the last message, which may be large. */
    void endBatch() {
        message.clear();
    }
}
