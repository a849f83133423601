package dev.nightjar.internal.state;

import dev.nightjar.admin.Fate;
import dev.nightjar.internal.origin.Origin;
import dev.nightjar.internal.origin.OwnIds;
import dev.nightjar.internal.queue.MessageRange;
import dev.nightjar.internal.queue.SequenceSet;
import dev.nightjar.internal.store.CommitBudget.Work;
import dev.nightjar.internal.store.Pressure;
import dev.nightjar.mqtt.codec.Bytes;
import dev.nightjar.mqtt.codec.PacketIds;
import dev.nightjar.mqtt.topic.Recipients;
import java.util.LinkedHashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Decides about published messages: they are refused, distributed at once, stored as a fan-out, or left for a later commit. */
final class Publishing {
    /** Up to this many holders, a message costs about what any command does. */
    private static final int SMALL_AUDIENCE = 16;

    final FanOuts fanOuts;
    private final StateContext step;
    private final RangeMatcher runs;
    private final Distribution distribution;
    private final Set<SessionState> withChangedIds = new LinkedHashSet<>();

    Publishing(StateContext step, Retained retained) {
        this.step = step;
        runs = new RangeMatcher(step);
        distribution = new Distribution(step, retained);
        fanOuts = new FanOuts(step, runs, distribution);
    }

    /** Publishes and answers. If the budget does not allow all of that, returns what is left to do. */
    Command.@Nullable PublishRest publish(SessionState session, Command.PublishRest command) {
        Publisher publisher = Publisher.of(session);
        PublishBatch batch = command.publish().batch();
        byte[] packetIds = command.publish().packetIds();
        PacketIds refused = command.refused();
        PacketIds unheard = command.unmatched();
        boolean program = session.id.startsWith(OwnIds.LOCAL);
        int at = command.recordAt();
        int idAt = command.packetIdAt();
        while (at < batch.records().length && !fanOuts.hasAnyOf(session.id)) {
            MessageRange range = runs.next(publisher, batch.records(), at);
            step.budget.chargeTo(runs.recipients.size() > SMALL_AUDIENCE ? Work.FAN_OUT : Work.COMMANDS);
            if (!step.budget.hasRoom()) {
                break;
            }
            int idsEnd = idAt + 2 * range.count();
            boolean answered = range.qos() > 0 || program;
            if (answered && (session.refusing || !hasRoomFor(range))) {
                addIds(refused, packetIds, idAt, idsEnd);
                session.refusing = !session.canBeRefused;
                step.trace(range, session.id, Fate.REFUSED, "there is no room to store it");
            } else {
                if (step.replica
                        && !IndexPartitions.anyHears(runs.lanes, range.qos())
                        && (program || (answered && !session.own && !runs.message.retain()))) {
                    addIds(unheard, packetIds, idAt, idsEnd);
                }
                if (fitsOneCommit(range, publisher)) {
                    distribution.toAll(publisher, batch, range, runs.recipients, !answered);
                } else {
                    fanOuts.add(publisher, range, answered ? FanOut.Shedding.NEVER : FanOut.Shedding.AT_QOS_0);
                }
                if (range.qos() == 2 && session.durable) {
                    addIds(changingIds(session), packetIds, idAt, idsEnd);
                }
            }
            at = range.to();
            idAt = idsEnd;
        }
        if (at < batch.records().length) {
            return new Command.PublishRest(command.publish(), at, idAt, refused, unheard);
        }
        if (fanOuts.hasAnyOf(session.id)) {
            // Only the answer waits. Holding on to the messages would keep other publishers out of the log.
            return at == 0
                    ? command
                    : new Command.PublishRest(
                            new Command.Publish(new PublishBatch(command.origin(), Bytes.NONE), Bytes.NONE),
                            0,
                            0,
                            refused,
                            unheard);
        }
        step.emit(new Effect.Published(session.owner, refused, unheard));
        return null;
    }

    private boolean fitsOneCommit(MessageRange range, Publisher publisher) {
        return !fanOuts.hasOlderRetainedValueFor(range)
                && runs.fanOutBytes(range, publisher) <= step.budget.allowanceBytes();
    }

    /** Publishes a will. One with a small audience is stored for later only where it would overtake something. */
    void publishWill(SessionState session, byte[] record) {
        Publisher publisher = Publisher.of(session);
        MessageRange range = runs.next(publisher, record, 0);
        step.trace(range, session.id, Fate.PUBLISHED, "as its will");
        step.budget.spend(step.limits.commits().willBytes() + record.length);
        boolean isSmall = runs.recipients.size() <= SMALL_AUDIENCE;
        Work before = step.budget.chargeTo(isSmall ? step.budget.current() : Work.WILL_FAN_OUT);
        if ((isSmall || step.budget.hasRoom()) && !fanOuts.hasAnyOf(session.id) && fitsOneCommit(range, publisher)) {
            var batch = new PublishBatch(Origin.decode(Origin.NOBODY, session.id), record);
            distribution.toAll(publisher, batch, range, runs.recipients, distribution.mustShedWills());
        } else {
            fanOuts.add(publisher, range, FanOut.Shedding.AS_A_WILL);
        }
        step.budget.chargeTo(before);
    }

    void release(SessionState publisher, SequenceSet packetIds) {
        PacketIds unreleased = changingIds(publisher);
        packetIds.forEach((start, stop) -> {
            for (long id = start; id < stop; id++) {
                unreleased.remove((int) id);
            }
        });
    }

    private PacketIds changingIds(SessionState publisher) {
        withChangedIds.add(publisher);
        step.requireSync();
        return publisher.unreleasedIds();
    }

    private static void addIds(PacketIds target, byte[] packetIds, int from, int to) {
        for (int at = from; at < to; at += 2) {
            target.add(Bytes.getU16(packetIds, at));
        }
    }

    /** Ends the batch. */
    void save() {
        for (SessionState session : withChangedIds) {
            if (session.recorded) {
                SessionRecords.saveUnreleasedIds(session);
            }
        }
        withChangedIds.clear();
        runs.message.clear();
        distribution.endBatch();
    }

    private boolean hasRoomFor(MessageRange range) {
        if (!step.storedQueues.pressure().atLeast(Pressure.HIGH)
                && !step.transientQueues.pressure().atLeast(Pressure.HIGH)) {
            return true;
        }
        Recipients<QueueOwner> recipients = runs.recipients;
        step.budget.spend((long) Long.BYTES * recipients.size());
        for (int slot = 0; slot < recipients.size(); slot++) {
            QueueOwner owner = recipients.recipient(slot);
            if (owner.queues(range.qos(), recipients.options(slot)) && owner.isOutOfRoom()) {
                return false;
            }
        }
        return !runs.message.retain() || runs.removesRetained() || !step.isStoreFull();
    }
}
