package dev.nightjar.state;

import dev.nightjar.access.Rules;
import dev.nightjar.admin.Departure;
import dev.nightjar.admin.Visit;
import dev.nightjar.api.Discard;
import dev.nightjar.queue.SequenceSet;
import dev.nightjar.topic.Lag;
import dev.nightjar.wire.PacketIds;
import dev.nightjar.wire.Subscription;
import dev.nightjar.wire.Will;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What event loops ask of the state machine. Commands are plain data, and are not changed once submitted. */
public sealed interface Command {
    /** Makes time pass. */
    record Tick() implements Command {}

    /** Names every session of a bridge or feed with its subscriptions. Others of their kind stop queueing. */
    record KeepStanding(Map<String, List<Subscription>> subscriptions) implements Command {}

    /** Gives up the connections of a cluster's node: all, or only those that another command waits for. */
    record Lose(int seat, boolean onlyAwaited) implements Command {}

    /** A command of the administrator. It is answered like a connection's, under a ticket that stands in for one. */
    sealed interface Order extends Command {
        long ticket();
    }

    record DeleteRetained(long ticket, List<String> topics) implements Order {}

    /** Stores a retained message as a session's dead letter, and tells no subscriber. Is answered with 0 if there is no room. */
    record StoreDeadLetter(long ticket, String sessionId, byte[] record) implements Order {}

    /** Moves a dead letter back to its session's queue. Is answered with its position there, or -1 if it was not moved. */
    record ResendDeadLetter(long ticket, String sessionId, String topic) implements Order {}

    /** A command that waits until the session's present owner has left. */
    sealed interface Waiting extends Command {}

    /** What is done to a session once its client is disconnected. */
    enum Measure {
        DISCONNECT,
        END,
        PURGE
    }

    /** Is answered with the number of messages that it removed, or -1 if there is no such session. */
    record Intervene(long ticket, String clientId, Measure measure) implements Order, Waiting {}

    /** Removes from an offline session's queue what these rules do not let it receive. */
    record Screen(String clientId, @Nullable String identity, Principal principal, Rules rules) implements Command {}

    /** A command on behalf of a connection. All but the {@link Unanswered} get one answer, in order. */
    sealed interface OfConnection extends Command {
        Origin origin();
    }

    /**
     * Claims a client id, and is answered once its present owner has disconnected.
     *
     * @param hearsRefusals whether the protocol version can tell the client that one publish was refused
     */
    record Claim(
            Origin origin,
            @Nullable String identity,
            @Nullable Principal principal,
            boolean cleanStart,
            long expirySeconds,
            int receiveMaximum,
            boolean hearsRefusals,
            @Nullable Will will,
            @Nullable Visit visit)
            implements OfConnection, Waiting {}

    /**
     * Gives the client id up.
     *
     * @param expirySeconds the new Session Expiry Interval, or -1
     * @param sentUpTo how far the session's queue has been sent
     */
    record Leave(Origin origin, boolean keepWill, long expirySeconds, long sentUpTo, Departure departure)
            implements OfConnection {}

    /** Adds or replaces subscriptions, and replays the retained messages for some. */
    record AddSubscriptions(Origin origin, List<Subscription> subscriptions, List<Subscription> toReplay)
            implements OfConnection {}

    record RemoveSubscriptions(Origin origin, List<String> filters) implements OfConnection {}

    /** Publishes messages. Each has two bytes in {@code packetIds}, which are 0 at QoS 0. */
    record Publish(Burst burst, byte[] packetIds) implements OfConnection {
        @Override
        public Origin origin() {
            return burst.origin();
        }
    }

    /** What is left of a {@link Publish} that a commit could not finish, and what its answer must say so far. */
    record PublishRest(Publish publish, int recordAt, int packetIdAt, PacketIds refused, PacketIds unheard)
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
    record Release(Origin origin, SequenceSet packetIds) implements OfConnection {}

    /** Notes that the subscriber sent PUBREC for these messages of its queue. */
    record Received(Origin origin, SequenceSet numbers) implements OfConnection {}

    /** A command that only moves a session's deliveries on. It gets no answer, and need not keep its place among the others. */
    sealed interface Unanswered extends OfConnection {}

    /** Tells the other nodes of a cluster how well a subscriber keeps up. Nothing that is stored depends on it. */
    record SetLag(Origin origin, Lag lag) implements Unanswered {}

    /** Makes a message of a bridge's queue a dead letter under this topic. */
    record SetAside(Origin origin, long position, String topic, String reason, boolean retried) implements Unanswered {}

    /** Adds to a bridge's queue a topic's retained value as it is then, or its deletion. */
    record QueueRetained(Origin origin, String topic) implements Unanswered {}

    /** Is done with these messages of the session's queue. */
    record Settle(Origin origin, SequenceSet numbers) implements Unanswered {}

    /** Returns a message from a shared group that this member cannot receive, so that another gets it. */
    record Decline(Origin origin, long position, Discard cause) implements Unanswered {}

    /** Asks for the session's queue from a sequence number on. */
    record Read(Origin origin, long from) implements Unanswered {}
}
