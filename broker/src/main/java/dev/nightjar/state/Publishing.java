package dev.nightjar.state;

import dev.nightjar.admin.Fate;
import dev.nightjar.queue.Run;
import dev.nightjar.queue.SequenceSet;
import dev.nightjar.store.CommitBudget.Work;
import dev.nightjar.store.Pressure;
import dev.nightjar.topic.Audience;
import dev.nightjar.wire.Bytes;
import dev.nightjar.wire.PacketIds;
import java.util.LinkedHashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Decides about published messages: they are refused, distributed at once, stored as a fan-out, or left for a later commit. */
final class Publishing {
    /** Up to this many holders, a message costs about what any command does. */
    private static final int SMALL_AUDIENCE = 16;

    final FanOuts fanOuts;
    private final Step step;
    private final RunMatcher runs;
    private final Distribution distribution;
    private final Set<SessionState> withChangedIds = new LinkedHashSet<>();

    Publishing(Step step, Retained retained) {
        this.step = step;
        runs = new RunMatcher(step);
        distribution = new Distribution(step, retained);
        fanOuts = new FanOuts(step, runs, distribution);
    }

    /** Publishes and answers. If the budget does not allow all of that, returns what is left to do. */
    Command.@Nullable PublishRest publish(SessionState session, Command.PublishRest command) {
        Publisher publisher = Publisher.of(session);
        Burst burst = command.publish().burst();
        byte[] packetIds = command.publish().packetIds();
        PacketIds refused = command.refused();
        PacketIds unheard = command.unheard();
        boolean program = session.id.startsWith(OwnIds.LOCAL);
        int at = command.recordAt();
        int idAt = command.packetIdAt();
        while (at < burst.records().length && !fanOuts.hasAnyOf(session.id)) {
            Run run = runs.next(publisher, burst.records(), at);
            step.budget.chargeTo(runs.audience.size() > SMALL_AUDIENCE ? Work.FAN_OUT : Work.COMMANDS);
            if (!step.budget.hasRoom()) {
                break;
            }
            int idsEnd = idAt + 2 * run.count();
            boolean answered = run.qos() > 0 || program;
            if (answered && (session.refusing || !hasRoomFor(run))) {
                addIds(refused, packetIds, idAt, idsEnd);
                session.refusing = !session.hearsRefusals;
                step.trace(run, session.id, Fate.REFUSED, "there is no room to store it");
            } else {
                if (step.replica
                        && !Lanes.anyHears(runs.lanes, run.qos())
                        && (program || (answered && !session.own && !runs.message.retain()))) {
                    addIds(unheard, packetIds, idAt, idsEnd);
                }
                if (fitsOneCommit(run, publisher)) {
                    distribution.toAll(publisher, burst, run, runs.audience, !answered);
                } else {
                    fanOuts.add(publisher, run, answered ? FanOut.Shedding.NEVER : FanOut.Shedding.AT_QOS_0);
                }
                if (run.qos() == 2 && session.durable) {
                    addIds(changingIds(session), packetIds, idAt, idsEnd);
                }
            }
            at = run.to();
            idAt = idsEnd;
        }
        if (at < burst.records().length) {
            return new Command.PublishRest(command.publish(), at, idAt, refused, unheard);
        }
        if (fanOuts.hasAnyOf(session.id)) {
            // Only the answer waits. Holding on to the messages would keep other publishers out of the log.
            return at == 0
                    ? command
                    : new Command.PublishRest(
                            new Command.Publish(new Burst(command.origin(), Bytes.NONE), Bytes.NONE),
                            0,
                            0,
                            refused,
                            unheard);
        }
        step.emit(new Effect.Published(session.owner, refused, unheard));
        return null;
    }

    private boolean fitsOneCommit(Run run, Publisher publisher) {
        return !fanOuts.hasOlderRetainedValueFor(run)
                && runs.fanOutBytes(run, publisher) <= step.budget.allowanceBytes();
    }

    /** Publishes a will. One with a small audience is stored for later only where it would overtake something. */
    void publishWill(SessionState session, byte[] record) {
        Publisher publisher = Publisher.of(session);
        Run run = runs.next(publisher, record, 0);
        step.trace(run, session.id, Fate.PUBLISHED, "as its will");
        step.budget.spend(step.bounds.commits().willBytes() + record.length);
        boolean isSmall = runs.audience.size() <= SMALL_AUDIENCE;
        Work before = step.budget.chargeTo(isSmall ? step.budget.current() : Work.WILL_FAN_OUT);
        if ((isSmall || step.budget.hasRoom()) && !fanOuts.hasAnyOf(session.id) && fitsOneCommit(run, publisher)) {
            var burst = new Burst(new Origin(Origin.NOBODY, session.id), record);
            distribution.toAll(publisher, burst, run, runs.audience, distribution.mustShedWills());
        } else {
            fanOuts.add(publisher, run, FanOut.Shedding.AS_A_WILL);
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

    private boolean hasRoomFor(Run run) {
        if (!step.storedQueues.pressure().atLeast(Pressure.HIGH)
                && !step.transientQueues.pressure().atLeast(Pressure.HIGH)) {
            return true;
        }
        Audience<Holder> audience = runs.audience;
        step.budget.spend((long) Long.BYTES * audience.size());
        for (int seat = 0; seat < audience.size(); seat++) {
            Holder holder = audience.recipient(seat);
            if (holder.queues(run.qos(), audience.grant(seat)) && holder.isOutOfRoom()) {
                return false;
            }
        }
        return !runs.message.retain() || runs.removesRetained() || !step.isStoreFull();
    }
}
