package dev.nightjar.internal.state;

import dev.nightjar.admin.Fate;
import dev.nightjar.api.Discard;
import dev.nightjar.internal.origin.SessionKind;
import dev.nightjar.internal.queue.MessageRange;
import dev.nightjar.internal.queue.SequenceSet;
import dev.nightjar.internal.queue.Sharing;
import dev.nightjar.internal.state.StoredFanOut.Shedding;
import dev.nightjar.internal.store.CommitBudget.Work;
import dev.nightjar.internal.store.Pressure;
import dev.nightjar.mqtt.codec.Bytes;
import dev.nightjar.mqtt.codec.DeliveryOptions;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.codec.PacketIds;
import dev.nightjar.mqtt.codec.Writer;
import dev.nightjar.mqtt.topic.Recipients;
import java.util.LinkedHashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Applies published messages: refuses them if there is no room, and otherwise retains them, queues them for each
 * subscriber that has a queue, and releases them to the others. What is too much for one commit continues in later ones.
 */
final class Publishing {
    /** Up to this many queue owners, a message costs about as much as any other command. */
    private static final int FEW_QUEUE_OWNERS = 16;

    private final Commit commit;
    private final QueueStores queues;
    private final RangeMatcher matcher;
    private final SessionQueues sessionQueues;
    private final SessionRecords records;
    private final Retained retained;
    private final StoredFanOuts fanOuts;
    private final StateTrace trace;
    private final MessageView message = new MessageView();
    private final Set<SessionState> withChangedPacketIds = new LinkedHashSet<>();

    Publishing(
            Commit commit,
            QueueStores queues,
            RangeMatcher matcher,
            SessionQueues sessionQueues,
            SessionRecords records,
            Retained retained,
            StoredFanOuts fanOuts,
            StateTrace trace) {
        this.commit = commit;
        this.queues = queues;
        this.matcher = matcher;
        this.sessionQueues = sessionQueues;
        this.records = records;
        this.retained = retained;
        this.fanOuts = fanOuts;
        this.trace = trace;
    }

    /** Publishes a batch range by range, and answers it. If the budget does not allow all of that, returns what is left. */
    Command.@Nullable PublishRest publish(SessionState session, Command.PublishRest command) {
        Publisher publisher = session.asPublisher();
        PublishBatch batch = command.publish().batch();
        byte[] packetIds = command.publish().packetIds();
        int at = command.recordAt();
        int idAt = command.packetIdAt();
        while (at < batch.records().length && !fanOuts.hasAnyOf(session.id)) {
            MessageRange range = matcher.next(publisher, batch.records(), at);
            commit.chargeTo(matcher.recipients().size() > FEW_QUEUE_OWNERS ? Work.FAN_OUT : Work.COMMANDS);
            if (!commit.hasBudget()) {
                break;
            }
            int idsEnd = idAt + 2 * range.count();
            boolean acknowledged = publisher.kind().isAcknowledgedAt(range.qos());
            if (acknowledged && (session.refusing || !hasRoomFor(range))) {
                refuse(session, range, command.refused(), packetIds, idAt);
                startRefusing(session);
            } else {
                if (acknowledged && commit.isReplica() && reportsNoSubscriber(session.kind)) {
                    addIds(command.unmatched(), packetIds, idAt, idsEnd);
                }
                if (fitsOneCommit(range, publisher)) {
                    distribute(publisher, batch, range, !acknowledged);
                } else {
                    storeFanOut(publisher, range, acknowledged ? Shedding.NEVER : Shedding.AT_QOS_0);
                }
                if (range.qos() == 2 && session.durable) {
                    addIds(changeAwaitingPubrel(session), packetIds, idAt, idsEnd);
                }
            }
            at = range.to();
            idAt = idsEnd;
        }
        if (at < batch.records().length) {
            return new Command.PublishRest(command.publish(), at, idAt, command.refused(), command.unmatched());
        }
        if (command.refused().size() > 0) {
            startRefusing(session); // Its own node may have refused them, before they reached the log.
        }
        if (fanOuts.hasAnyOf(session.id)) {
            // Only the answer waits. Holding on to the messages would keep other publishers out of the log.
            var empty = new Command.Publish(new PublishBatch(command.origin(), Bytes.NONE), Bytes.NONE);
            return at == 0 ? command : new Command.PublishRest(empty, 0, 0, command.refused(), command.unmatched());
        }
        commit.emit(new Effect.Published(session.connection, command.refused(), command.unmatched()));
        return null;
    }

    private void startRefusing(SessionState session) {
        if (!session.refusing && !session.canBeRefused) {
            session.refusing = true;
            records.updateConnection(session);
        }
    }

    /** Returns the command without the messages that there is no room for now, which its answer will refuse. This changes nothing. */
    Command.OfConnection withoutRefused(SessionState session, Command.Publish command) {
        Publisher publisher = session.asPublisher();
        byte[] all = command.batch().records();
        var kept = new Writer();
        var keptIds = new Writer();
        var refused = new PacketIds();
        for (int at = 0, idAt = 0; at < all.length; ) {
            MessageRange range = matcher.next(publisher, all, at);
            boolean refusing = session.refusing || (refused.size() > 0 && !session.canBeRefused);
            if (publisher.kind().isAcknowledgedAt(range.qos()) && (refusing || !hasRoomFor(range))) {
                refuse(session, range, refused, command.packetIds(), idAt);
            } else {
                kept.bytes(all, at, range.size());
                keptIds.bytes(command.packetIds(), idAt, 2 * range.count());
            }
            at = range.to();
            idAt += 2 * range.count();
        }
        matcher.clear();
        var rest = new Command.Publish(new PublishBatch(command.origin(), kept.toBytes()), keptIds.toBytes());
        return new Command.PublishRest(rest, 0, 0, refused, new PacketIds());
    }

    private void refuse(SessionState session, MessageRange range, PacketIds refused, byte[] packetIds, int idAt) {
        addIds(refused, packetIds, idAt, idAt + 2 * range.count());
        trace.step(range, session, Fate.REFUSED, "there is no room to store it");
    }

    private boolean reportsNoSubscriber(SessionKind kind) {
        return !matcher.hasSubscriber() && kind.isToldOfNoSubscriber(matcher.isRetained());
    }

    private boolean hasRoomFor(MessageRange range) {
        // A replica keeps no queue in memory, so the pressure there depends only on when it was loaded.
        boolean countsMemory = !commit.isReplica() || commit.rules().reloadsAtSnapshots();
        if (!queues.stored().pressure().atLeast(Pressure.HIGH)
                && !(countsMemory && queues.inMemory().pressure().atLeast(Pressure.HIGH))) {
            return true;
        }
        Recipients<QueueOwner> recipients = matcher.recipients();
        commit.spend((long) Long.BYTES * recipients.size());
        for (int i = 0; i < recipients.size(); i++) {
            QueueOwner owner = recipients.recipient(i);
            if (owner.queues(range.qos(), recipients.options(i)) && queues.isOutOfRoom(owner)) {
                return false;
            }
        }
        return !matcher.isRetained() || matcher.removesRetained() || !queues.isStoreFull();
    }

    private boolean fitsOneCommit(MessageRange range, Publisher publisher) {
        return !fanOuts.hasOlderRetainedValueFor(range)
                && matcher.fanOutBytes(range, publisher) <= commit.rules().allowanceBytes();
    }

    private void storeFanOut(Publisher publisher, MessageRange range, Shedding shedding) {
        fanOuts.add(publisher, range, shedding);
        commit.requireSync();
    }

    /** With {@code mayShed}, nobody can be refused, so the messages are discarded wherever there is no room. */
    private void distribute(Publisher publisher, PublishBatch batch, MessageRange range, boolean mayShed) {
        retain(publisher, range, mayShed);
        Recipients<QueueOwner> recipients = matcher.recipients();
        Sharing sharing = recipients.size() > 1 ? Sharing.SAME_COMMIT : Sharing.NONE;
        for (int i = 0; i < recipients.size(); i++) {
            queue(publisher, range, recipients.recipient(i), recipients.options(i), sharing, mayShed);
        }
        commit.deliver(batch, range);
    }

    /** Queues a range for one subscriber, if that subscriber queues such messages. */
    void queue(
            Publisher publisher,
            MessageRange range,
            QueueOwner owner,
            DeliveryOptions options,
            Sharing sharing,
            boolean mayShed) {
        commit.spend(Long.BYTES); // Even skipping an owner takes time.
        if (!owner.queues(range.qos(), options) && !(owner.queuesRetained() && isRetained(range))) {
            if (!owner.isConnected()) {
                trace.step(range, owner, Fate.OFFLINE, "it is offline, and QoS 0 is not queued");
            }
        } else if (mayShed && queues.isOutOfRoom(owner)) {
            commit.discard(owner.name(), Discard.SHED, range.count());
            trace.step(range, owner, Fate.SHED, "there is no room to store it");
        } else if (owner instanceof SessionState session) {
            sessionQueues.offer(session, range, options, sharing, publisher);
        } else {
            ((Group) owner).offer(range, sharing);
        }
    }

    private boolean isRetained(MessageRange range) {
        message.read(range.data(), range.from());
        return message.retain();
    }

    /** Stores or removes the range's values, if its messages have the retain flag. */
    void retain(Publisher publisher, MessageRange range, boolean mayShed) {
        if (!isRetained(range)) {
            return;
        }
        for (int at = range.from(); at < range.to(); ) {
            at = message.read(range.data(), at);
            boolean removes = message.payloadLength() == 0;
            if (mayShed && !removes && queues.isStoreFull()) {
                retained.remove(message); // The old value is out of date.
                commit.discard(publisher.displayName(), Discard.SHED, 1);
                trace.step(message, publisher, Fate.SHED, "there is no room to retain it");
            } else {
                retained.put(message, publisher);
                trace.step(message, publisher, Fate.RETAINED, removes ? "it removes the retained value" : "");
            }
        }
        if (publisher.kind().isAcknowledgedAt(range.qos())) {
            commit.requireSync();
        }
    }

    void publishWill(SessionState session, byte[] record) {
        Publisher publisher = session.asPublisher();
        MessageRange range = matcher.next(publisher, record, 0);
        trace.step(range, session, Fate.PUBLISHED, "as its will");
        commit.spend(commit.rules().willBytes() + record.length);
        publishUnanswered(publisher, range, record, Shedding.AS_A_WILL);
    }

    /** Publishes a message of the broker's own. It is shed for a subscriber that has no room, since nobody can be refused. */
    void publishOwn(Publisher publisher, byte[] record) {
        commit.spend(record.length);
        publishUnanswered(publisher, matcher.next(publisher, record, 0), record, Shedding.AT_QOS_0);
    }

    /** A message with few queue owners is stored for later only if it would otherwise overtake one. */
    private void publishUnanswered(Publisher publisher, MessageRange range, byte[] record, Shedding shedding) {
        boolean isSmall = matcher.recipients().size() <= FEW_QUEUE_OWNERS;
        Work before = isSmall ? null : commit.chargeTo(Work.WILL_FAN_OUT);
        if ((isSmall || commit.hasBudget())
                && !fanOuts.hasAnyOf(publisher.clientId())
                && fitsOneCommit(range, publisher)) {
            distribute(
                    publisher,
                    publisher.batchWithoutConnection(record),
                    range,
                    shedding != Shedding.AS_A_WILL || mustShedWills());
        } else {
            storeFanOut(publisher, range, shedding);
        }
        if (before != null) {
            commit.chargeTo(before);
        }
    }

    /** A will cannot be refused, so it may use a full store's reserve. It is shed only once that is gone too. */
    boolean mustShedWills() {
        // A replica has no memory for queues. Before format 3 it mistook that for a full store, and old logs replay so.
        boolean countsMemory = !commit.isReplica() || commit.rules().format() < 3;
        return !queues.stored().hasReserve()
                || (countsMemory && !queues.inMemory().hasReserve());
    }

    /** Frees the packet ids for which the publisher has sent PUBREL. */
    void release(SessionState publisher, SequenceSet packetIds) {
        PacketIds awaitingPubrel = changeAwaitingPubrel(publisher);
        packetIds.forEach((start, stop) -> {
            for (long id = start; id < stop; id++) {
                awaitingPubrel.remove((int) id);
            }
        });
    }

    private PacketIds changeAwaitingPubrel(SessionState publisher) {
        withChangedPacketIds.add(publisher);
        commit.requireSync();
        if (publisher.awaitingPubrel == null) {
            publisher.awaitingPubrel = new PacketIds();
        }
        return publisher.awaitingPubrel;
    }

    private static void addIds(PacketIds target, byte[] packetIds, int from, int to) {
        for (int at = from; at < to; at += 2) {
            target.add(Bytes.getU16(packetIds, at));
        }
    }

    /** Ends the commit. */
    void save() {
        for (SessionState session : withChangedPacketIds) {
            if (session.recorded) {
                records.saveAwaitingPubrel(session);
            }
        }
        withChangedPacketIds.clear();
        matcher.clear();
        message.clear();
    }
}
