package dev.nightjar.internal.state;

import dev.nightjar.admin.Departure;
import dev.nightjar.admin.Visit;
import dev.nightjar.api.Discard;
import dev.nightjar.internal.access.RuleSet;
import dev.nightjar.internal.origin.Origin;
import dev.nightjar.internal.queue.SequenceSet;
import dev.nightjar.internal.registry.RegistryChange;
import dev.nightjar.internal.registry.StoredAccess;
import dev.nightjar.mqtt.codec.PacketIds;
import dev.nightjar.mqtt.codec.Subscription;
import dev.nightjar.mqtt.codec.Will;
import dev.nightjar.mqtt.topic.Lag;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What event loops ask of the state machine. Commands are plain data, and are not changed once submitted. */
public sealed interface Command {
    /** Runs what is due, and continues deferred work. */
    record Tick() implements Command {}

    /** Lists the sessions of the builder's bridges and feeds, with their subscriptions. Any others stop queueing, unless the registry has them. */
    record ConfigureSessions(Map<String, List<Subscription>> subscriptions) implements Command {}

    /** Drops the connections of a cluster's node: all, or only those that a takeover or an administrator waits for. */
    record DropConnections(int nodeEpoch, boolean onlyAwaited) implements Command {}

    /** An administrator's command. Its answer is addressed to a ticket, which stands in for a connection number. */
    sealed interface AdminCommand extends Command {
        long ticket();
    }

    /** Changes the registry atomically. The answer is how many of the entries existed before, or one of the constants. */
    record ChangeRegistry(long ticket, List<RegistryChange> changes) implements AdminCommand {
        public static final long CONFLICT = -1;
        public static final long NO_ROOM = -2;

        /** Returns about how much heap the changes take. */
        public long bytes() {
            return changes.stream().mapToLong(RegistryChange::bytes).sum();
        }
    }

    /** Tells all nodes that the one with this ticket has put a revision of the registry into effect. */
    record ConfirmRegistry(long ticket, long revision) implements AdminCommand {}

    record DeleteRetained(long ticket, List<String> topics) implements AdminCommand {}

    /** Stores a session's dead letter without delivering it. The answer is 1, or 0 if there is no room. */
    record StoreDeadLetter(long ticket, String sessionId, byte[] record) implements AdminCommand {}

    /** Moves a dead letter back to its session's queue. The answer is its position there, or -1 if it was not moved. */
    record ResendDeadLetter(long ticket, String sessionId, String topic) implements AdminCommand {}

    /** A command that waits until the session's current connection has closed it. */
    sealed interface AwaitingClose extends Command {
        String clientId();
    }

    /** What is done to a session once its client is disconnected. */
    enum SessionAction {
        DISCONNECT,
        END,
        PURGE
    }

    /** The answer is the number of messages removed, or -1 if there is no such session. */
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
     * Opens or resumes a session. If another connection has it, the answer waits until that one has closed it.
     *
     * @param canBeRefused whether the protocol version can tell the client that one publish was refused
     * @param judgedBy null unless the listener has the user database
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
            @Nullable Visit visit,
            StoredAccess.@Nullable Stamp judgedBy)
            implements OfConnection, AwaitingClose {
        /** Opens a session for which the registry was not consulted. */
        public OpenSession(
                Origin origin,
                @Nullable String identity,
                @Nullable Principal principal,
                boolean cleanStart,
                long expirySeconds,
                int receiveMaximum,
                boolean canBeRefused,
                @Nullable Will will,
                @Nullable Visit visit) {
            this(
                    origin,
                    identity,
                    principal,
                    cleanStart,
                    expirySeconds,
                    receiveMaximum,
                    canBeRefused,
                    will,
                    visit,
                    null);
        }

        @Override
        public String clientId() {
            return origin.clientId();
        }
    }

    /**
     * Ends a connection's ownership of its session.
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

    /** A command about a session's deliveries. It gets no answer, and may overtake the connection's other commands. */
    sealed interface OneWay extends OfConnection {}

    /** Tells the other nodes of a cluster how well a subscriber keeps up. Nothing that is stored depends on it. */
    record SetLag(Origin origin, Lag lag) implements OneWay {}

    /** Makes a message of a bridge's queue a dead letter under this topic. */
    record MoveToDeadLetters(Origin origin, long position, String topic, String reason, boolean retried)
            implements OneWay {}

    /** Adds a topic's current retained value, or its deletion, to a bridge's queue. */
    record QueueRetained(Origin origin, String topic) implements OneWay {}

    /**
     * Removes these messages from the session's queue.
     *
     * @param urgent whether a shared group or a replay of retained messages may be waiting for the room
     */
    record Acknowledge(Origin origin, SequenceSet numbers, boolean urgent) implements OneWay {}

    /** Returns a message from a shared group that this member cannot receive, so that another gets it. */
    record Reassign(Origin origin, long position, Discard cause) implements OneWay {}

    /** Asks for the session's queue from a sequence number on. */
    record ReadQueue(Origin origin, long from) implements OneWay {}
}
