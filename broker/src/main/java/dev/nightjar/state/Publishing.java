package dev.nightjar.state;

import dev.nightjar.admin.Fate;
import dev.nightjar.api.Discard;
import dev.nightjar.queue.Run;
import dev.nightjar.queue.SequenceSet;
import dev.nightjar.store.Pressure;
import dev.nightjar.topic.Audience;
import dev.nightjar.topic.Matcher;
import dev.nightjar.topic.Topic;
import dev.nightjar.wire.Bytes;
import dev.nightjar.wire.Grant;
import dev.nightjar.wire.PacketIds;
import dev.nightjar.wire.Publication;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.stream.LongStream;

/** Applies published messages: refuses them, or retains them, queues them and releases them for delivery. */
final class Publishing {
    private static final PacketIds NONE = new PacketIds();

    private final Step step;
    private final Retained retained;
    private final Publication message = new Publication();
    private final Topic topic = new Topic();
    private final Matcher<Holder> matcher;
    private final Audience<Holder> audience;
    private final Set<SessionState> withChangedIds = new LinkedHashSet<>();
    private boolean tooFast;
    private long runLanes;

    Publishing(Step step, Retained retained) {
        this.step = step;
        this.retained = retained;
        matcher = new Matcher<>(step.index, topic);
        audience = new Audience<>(matcher, Lanes.HOLDING);
    }

    Effect.Published publish(SessionState publisher, Burst burst, byte[] packetIds) {
        PacketIds refused = NONE;
        PacketIds unheard = step.replica ? new PacketIds() : NONE;
        tooFast = false;
        for (int at = 0, idAt = 0; at < burst.records().length; ) {
            Run run = nextRun(burst, at);
            int idsEnd = idAt + 2 * run.count();
            boolean program = publisher.id.startsWith(OwnIds.LOCAL);
            boolean answered = run.qos() > 0 || program;
            if (answered && (publisher.refusing || !hasRoomFor(run))) {
                refused = refused == NONE ? new PacketIds() : refused;
                addIds(refused, packetIds, idAt, idsEnd);
                publisher.refusing = !publisher.hearsRefusals;
                step.trace(run, publisher.id, Fate.REFUSED, "there is no room to store it");
            } else {
                if (step.replica
                        && !Lanes.anyHears(runLanes, run.qos())
                        && (program || (answered && !publisher.own && !message.retain()))) {
                    addIds(unheard, packetIds, idAt, idsEnd);
                }
                accept(publisher, burst, run, !answered);
                if (run.qos() == 2 && publisher.durable) {
                    addIds(changingIds(publisher), packetIds, idAt, idsEnd);
                }
            }
            at = run.to();
            idAt = idsEnd;
        }
        return new Effect.Published(publisher.owner, refused, unheard, tooFast);
    }

    /** Publishes a will. Nobody can be refused now, so it may use a full store's reserve, and is shed only past that. */
    void publishWill(SessionState publisher, Burst will) {
        Run run = nextRun(will, 0);
        step.trace(run, publisher.id, Fate.PUBLISHED, "as its will");
        accept(publisher, will, run, !step.storedQueues.hasReserve() || !step.transientQueues.hasReserve());
    }

    void release(SessionState publisher, SequenceSet packetIds) {
        PacketIds unreleased = changingIds(publisher);
        packetIds.forEach((start, stop) -> LongStream.range(start, stop).forEach(id -> unreleased.remove((int) id)));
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
        message.clear();
    }

    /**
     * Finds the longest run of messages that have one audience and are treated alike; a retained one stands alone. Until the
     * next call, {@code audience} is that audience and {@code message} is one of the run's.
     */
    private Run nextRun(Burst burst, int from) {
        byte[] records = burst.records();
        String sender = burst.origin().clientId();
        int to = match(records, from);
        runLanes = matcher.match();
        audience.update(sender);
        int qos = message.qos();
        long expiresAt = message.expiresAt();
        int count = 1;
        for (boolean alone = message.retain(); !alone && to < records.length; count++) {
            int next = match(records, to);
            if (message.retain()
                    || message.qos() != qos
                    || message.expiresAt() != expiresAt
                    || !audience.isCurrent(sender)) {
                message.read(records, from);
                break;
            }
            to = next;
        }
        return new Run(0, count, qos, expiresAt, Grant.UNCHANGED, null, records, from, to);
    }

    private int match(byte[] records, int at) {
        int next = message.read(records, at);
        topic.set(message);
        matcher.match();
        return next;
    }

    private boolean hasRoomFor(Run run) {
        if (!step.storedQueues.pressure().atLeast(Pressure.HIGH)
                && !step.transientQueues.pressure().atLeast(Pressure.HIGH)) {
            return true;
        }
        for (int seat = 0; seat < audience.size(); seat++) {
            Holder holder = audience.recipient(seat);
            if (holder.queues(run.qos(), audience.grant(seat)) && holder.isOutOfRoom()) {
                return false;
            }
        }
        return !needsRetainedRoom();
    }

    private boolean needsRetainedRoom() {
        return message.retain() && message.payloadLength() > 0 && step.isStoreFull();
    }

    private void accept(SessionState publisher, Burst burst, Run run, boolean mayShed) {
        if (message.retain()) {
            retain(publisher, run, mayShed);
        }
        for (int seat = 0; seat < audience.size(); seat++) {
            Holder holder = audience.recipient(seat);
            if (!holder.queues(run.qos(), audience.grant(seat)) && !(message.retain() && holder.awaitsRetained())) {
                if (!holder.isSending()) {
                    step.trace(run, holder.name(), Fate.OFFLINE, "it is away, and QoS 0 is not queued");
                }
                continue;
            }
            if (mayShed && holder.isOutOfRoom()) {
                step.discard(holder.name(), Discard.SHED, run.count());
                step.trace(run, holder.name(), Fate.SHED, "there is no room to store it");
            } else {
                holder.take(run, audience.grant(seat), audience.size() > 1, publisher);
            }
            tooFast |= holder instanceof Group group && group.isFallingBehind();
        }
        step.deliver(burst, run.from(), run.to());
    }

    private void retain(SessionState publisher, Run run, boolean mayShed) {
        if (mayShed && needsRetainedRoom()) {
            retained.remove(message); // The old value is no longer true.
            step.discard(OwnIds.shown(publisher.id), Discard.SHED, 1);
            step.trace(run, publisher.id, Fate.SHED, "there is no room to retain it");
        } else {
            retained.put(message, publisher);
            step.trace(
                    run,
                    publisher.id,
                    Fate.RETAINED,
                    message.payloadLength() == 0 ? "it removes the retained value" : "");
        }
        // The program gets a receipt even at QoS 0.
        if (message.qos() > 0 || publisher.own) {
            step.requireSync();
        }
    }
}
