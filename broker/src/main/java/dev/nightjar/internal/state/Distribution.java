package dev.nightjar.internal.state;

import dev.nightjar.admin.Fate;
import dev.nightjar.api.Discard;
import dev.nightjar.internal.origin.OwnIds;
import dev.nightjar.internal.queue.MessageRange;
import dev.nightjar.internal.queue.Sharing;
import dev.nightjar.mqtt.codec.DeliveryOptions;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.topic.Recipients;

/** The steps by which an accepted run takes effect: it is retained, queued for each holder, and released for delivery. */
final class Distribution {
    private final StateContext step;
    private final Retained retained;
    private final MessageView message = new MessageView();

    Distribution(StateContext step, Retained retained) {
        this.step = step;
        this.retained = retained;
    }

    /** Takes every step at once. */
    void toAll(
            Publisher publisher,
            PublishBatch batch,
            MessageRange range,
            Recipients<QueueOwner> recipients,
            boolean mayShed) {
        retain(publisher, range, mayShed);
        Sharing sharing = recipients.size() > 1 ? Sharing.SAME_COMMIT : Sharing.NONE;
        for (int i = 0; i < recipients.size(); i++) {
            queue(publisher, range, recipients.recipient(i), recipients.options(i), sharing, mayShed);
        }
        step.deliver(batch, range.from(), range.to());
    }

    /** Offers a run to one holder. */
    void queue(
            Publisher publisher,
            MessageRange range,
            QueueOwner owner,
            DeliveryOptions options,
            Sharing sharing,
            boolean mayShed) {
        step.budget.spend(Long.BYTES); // Even passing a holder over takes time.
        if (!owner.queues(range.qos(), options) && !(owner.awaitsRetained() && isRetained(range))) {
            if (!owner.isConnected()) {
                step.trace(range, owner.name(), Fate.OFFLINE, "it is away, and QoS 0 is not queued");
            }
            return;
        }
        if (mayShed && owner.isOutOfRoom()) {
            step.discard(owner.name(), Discard.SHED, range.count());
            step.trace(range, owner.name(), Fate.SHED, "there is no room to store it");
        } else {
            owner.take(range, options, sharing, publisher);
        }
    }

    private boolean isRetained(MessageRange range) {
        message.read(range.data(), range.from());
        return message.retain();
    }

    /** Stores or removes the run's values, if it is of retained messages. */
    void retain(Publisher publisher, MessageRange range, boolean mayShed) {
        if (isRetained(range)) {
            for (int at = range.from(); at < range.to(); ) {
                at = message.read(range.data(), at);
                retainMessage(publisher, mayShed);
            }
            // The program gets a receipt even at QoS 0.
            if (range.qos() > 0 || OwnIds.isOwn(publisher.clientId())) {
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
        boolean countsMemory = !step.replica || step.limits.commits().format() < 3;
        return !step.storedQueues.hasReserve() || (countsMemory && !step.transientQueues.hasReserve());
    }

    /** Lets go of the last message, which may be large. */
    void endBatch() {
        message.clear();
    }
}
