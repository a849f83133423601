package dev.nightjar.internal.state;

import dev.nightjar.admin.Departure;
import dev.nightjar.admin.Visit;
import dev.nightjar.api.Discard;
import dev.nightjar.internal.access.RuleSet;
import dev.nightjar.internal.origin.Origin;
import dev.nightjar.internal.queue.SequenceSet;
import dev.nightjar.mqtt.codec.PacketIds;
import dev.nightjar.mqtt.codec.Subscription;
import dev.nightjar.mqtt.codec.Will;
import dev.nightjar.mqtt.topic.Lag;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What event loops ask of the state machine. Commands are plain data, and are not changed once submitted. */
public sealed interface Command {
    /** Makes time pass. */
    record Tick() implements Command {}

    /** Names every session of a bridge or feed with its subscriptions. Others of their kind stop queueing. */
    record ConfigureSessions(Map<String, List<Subscription>> subscriptions) implements Command {}

    /** Gives up the connections of a cluster's node: all, or only those that another command waits for. */
    record DropConnections(int nodeEpoch, boolean onlyAwaited) implements Command {}

    /** A command of the administrator. It is answered like a connection's, under a ticket that stands in for one. */
    sealed interface AdminCommand extends Command {
        long ticket();
    }

    record DeleteRetained(long ticket, List<String> topics) implements AdminCommand {}

    /** Stores a retained message as a session's dead letter, and tells no subscriber. Is answered with 0 if there is no room. */
    record StoreDeadLetter(long ticket, String sessionId, byte[] record) implements AdminCommand {}

    /** Moves a dead letter back to its session's queue. Is answered with its position there, or -1 if it was not moved. */
    record ResendDeadLetter(long ticket, String sessionId, String topic) implements AdminCommand {}

    /** A command that waits until the session's present owner has left. */
    sealed interface AwaitingClose extends Command {}

    /** What is done to a session once its client is disconnected. */
    enum SessionAction {
        DISCONNECT,
        END,
        PURGE
    }

    /** Is answered with the number of messages that it removed, or -1 if there is no such session. */
    record AdministerSession(long ticket, String clientId, SessionAction action)
            implements AdminCommand, AwaitingClose {}

    /** Removes from an offline session's queue what these rules do not let it receive. */
    record SweepQueue(String clientId, @Nullable String identity, Principal principal, RuleSet rules)
            implements Command {}

    /** A command on behalf of a connection. All but the {@link OneWay} get one answer, in order. */
    sealed interface OfConnection extends Command {
        Origin origin();
    }

    /**
     * Claims a client id, and is answered once its present owner has disconnected.
     *
     * @param canBeRefused whether the protocol version can tell the client that one publish was refused
     */
    record OpenSession(
            Origin origin,
            @Nullable String identity,
            @Nullable Principal principal,
            boolean cleanStart,
            long expirySeconds,
            int receiveMaximum,
            boolean canBeRefused,
            @Nullable Will will,
            @Nullable Visit visit)
            implements OfConnection, AwaitingClose {}

    /**
     * Gives the client id up.
     *
     * @param expirySeconds the new Session Expiry Interval, or -1
     * @param sentUpTo how far the session's queue has been sent
     */
    record CloseSession(Origin origin, boolean keepWill, long expirySeconds, long sentUpTo, Departure departure)
            implements OfConnection {}

    /** Adds or replaces subscriptions, and replays the retained messages for some. */
    record AddSubscriptions(Origin origin, List<Subscription> subscriptions, List<Subscription> toReplay)
            implements OfConnection {}

    record RemoveSubscriptions(Origin origin, List<String> filters) implements OfConnection {}

    /** Publishes messages. Each has two bytes in {@code packetIds}, which are 0 at QoS 0. */
    record Publish(PublishBatch batch, byte[] packetIds) implements OfConnection {
        @Override
        public Origin origin() {
            return batch.origin();
        }
    }

    /** What is left of a {@link Publish} that a commit could not finish, and what its answer must say so far. */
    record PublishRest(Publish publish, int recordAt, int packetIdAt, PacketIds refused, PacketIds unmatched)
            implements OfConnection {
        static PublishRest allOf(Publish publish) {
            return new PublishRest(publish, 0, 0, new PacketIds(), new PacketIds());
        }

        @Override
        public Origin origin() {
            return publish.origin();
        }
    }

    /** Frees the packet ids of QoS 2 messages for which the publisher sent PUBREL. */
    record ReleasePacketIds(Origin origin, SequenceSet packetIds) implements OfConnection {}

    /** Notes that the subscriber sent PUBREC for these messages of its queue. */
    record PubrecReceived(Origin origin, SequenceSet numbers) implements OfConnection {}

    /** A command that only moves a session's deliveries on. It gets no answer, and need not keep its place among the others. */
    sealed interface OneWay extends OfConnection {}

    /** Tells the other nodes of a cluster how well a subscriber keeps up. Nothing that is stored depends on it. */
    record SetLag(Origin origin, Lag lag) implements OneWay {}

    /** Makes a message of a bridge's queue a dead letter under this topic. */
    record MoveToDeadLetters(Origin origin, long position, String topic, String reason, boolean retried)
            implements OneWay {}

    /** Adds to a bridge's queue a topic's retained value as it is then, or its deletion. */
    record QueueRetained(Origin origin, String topic) implements OneWay {}

    /** Is done with these messages of the session's queue. */
    record Acknowledge(Origin origin, SequenceSet numbers) implements OneWay {}

    /** Returns a message from a shared group that this member cannot receive, so that another gets it. */
    record Reassign(Origin origin, long position, Discard cause) implements OneWay {}

    /** Asks for the session's queue from a sequence number on. */
    record ReadQueue(Origin origin, long from) implements OneWay {}
}
