package dev.nightjar.internal.state;

import dev.nightjar.admin.Departure;
import dev.nightjar.api.Discard;
import dev.nightjar.api.ReasonCode;
import dev.nightjar.api.Verdict;
import dev.nightjar.internal.queue.MessageRange;
import dev.nightjar.internal.queue.Page;
import dev.nightjar.internal.queue.Progress;
import dev.nightjar.internal.registry.RegistryChange;
import dev.nightjar.internal.registry.StoredAccess;
import dev.nightjar.internal.registry.Table;
import dev.nightjar.mqtt.codec.PacketIds;
import dev.nightjar.mqtt.codec.Subscription;
import dev.nightjar.mqtt.topic.SubscriptionIndex;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What the state machine tells the event loops, once the batch is committed. Every loop sees them in one order. */
public sealed interface Effect {
    /** The state was loaded from the store. Its index says which messages must pass through the log. */
    record StateLoaded(SubscriptionIndex<QueueOwner> index) implements Effect {}

    /** This node has joined its cluster, where its connection numbers carry this node epoch. */
    record JoinedCluster(int nodeEpoch, long clusterId) implements Effect {}

    /** Nothing can be committed. Nothing that is unanswered will be answered, so every connection must end. */
    record CommitFailed() implements Effect {}

    /** These records of a batch are published, and now go to the subscribers that do not queue them. */
    record Deliver(PublishBatch batch, int from, int to) implements Effect {}

    /** A shared group, or a subscriber on another node, has fallen behind or caught up. */
    record LagChanged() implements Effect {}

    record Discarded(String clientId, Discard cause, long count) implements Effect {}

    /**
     * Reports the state machine's backlog, so that event loops can apply backpressure.
     *
     * @param deferredBytes the size of all commands that wait for a later commit
     * @param amplifiedBytes about the size of this commit's effects, where a few commands caused many
     */
    record CommitLoad(long deferredBytes, long amplifiedBytes) implements Effect {}

    /** The state machine wants a {@link Command.Tick} at this time. */
    record WakeAt(long millis) implements Effect {}

    /** The state machine wants a {@link Command.SweepQueue} for an offline session. */
    record RulesWanted(String clientId, @Nullable String identity, Principal principal, StoredAccess stored)
            implements Effect {}

    /** The registry has a new revision. Only changes to its mirrored tables are listed or, if complete, all their entries. */
    record RegistryChanged(long revision, List<RegistryChange> changes, boolean complete) implements Effect {
        public boolean adds(Table table) {
            return changes.stream().anyMatch(change -> change.table() == table && change.value() != null);
        }

        public boolean touches(Table table) {
            return complete || changes.stream().anyMatch(change -> change.table() == table);
        }
    }

    /** A node has put a revision of the registry into effect. */
    record RegistryConfirmed(int nodeEpoch, long revision) implements Effect {}

    /** An effect for one connection. */
    sealed interface OnConnection extends Effect {
        long connection();
    }

    /** The answer to a connection's oldest unanswered command. */
    sealed interface Answer extends OnConnection {}

    record Done(long connection) implements Answer {}

    /**
     * Answers a publish.
     *
     * @param refused the packet ids of the messages for which there was no room
     * @param unmatched the packet ids of the messages without a subscriber. Only a cluster reports these, since no event
     *     loop there knows every subscriber.
     */
    record Published(long connection, PacketIds refused, PacketIds unmatched) implements Answer {}

    /** Answers {@link Command.OpenSession}, with what the session holds if it was resumed. */
    record SessionOpened(
            long connection, boolean durable, @Nullable Resumed resumed) implements Answer {}

    /** A session's subscriptions, the QoS 2 packet ids that await PUBREL, and the state of its queue. */
    record Resumed(List<Subscription> subscriptions, byte[] awaitingPubrel, Progress progress, long tail) {}

    record SessionRefused(long connection, Verdict.Deny why) implements Answer {}

    /** The connection must finish what it has read, and close its session. */
    record Disconnect(long connection, Departure why) implements OnConnection {
        public static final Departure REVOKED =
                new Departure(ReasonCode.NOT_AUTHORIZED, true, "its credentials have been revoked");
    }

    /** What the registry says about the connection's client has changed. */
    record AccessChanged(long connection, StoredAccess access) implements OnConnection {}

    /** Answers a {@link Command.AdminCommand}, whose ticket takes the place of the connection. */
    record AdminResult(long connection, long count) implements OnConnection {}

    /** The connection no longer has its session, so nothing that it has asked will be answered. */
    record SessionLost(long connection, Departure why) implements OnConnection {}

    record Appended(long connection, MessageRange range) implements OnConnection {}

    record PageRead(long connection, Page page) implements OnConnection {}

    /** The session may send up to this sequence number. */
    record SendLimitMoved(long connection, long sendLimit) implements OnConnection {}
}
