package dev.nightjar.state;

import dev.nightjar.api.Discard;
import dev.nightjar.api.ReasonCode;
import dev.nightjar.queue.Page;
import dev.nightjar.queue.Progress;
import dev.nightjar.queue.Run;
import dev.nightjar.topic.SubscriptionIndex;
import dev.nightjar.wire.PacketIds;
import dev.nightjar.wire.Subscription;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What the state machine tells the event loops, once the batch is committed. Every loop sees them in one order. */
public sealed interface Effect {
    /** The state was loaded from the store. Its index says which messages must pass through the log. */
    record Started(SubscriptionIndex<Holder> index) implements Effect {}

    /** This process has joined its cluster, and its connections are known there by this seat. */
    record Seated(int seat, long clusterId) implements Effect {}

    /** Nothing can be committed. Nothing that is unanswered will be answered, so every connection must end. */
    record Failed() implements Effect {}

    /** Some records of a burst are published, and go to the subscribers that hold no queue for them. */
    record Deliver(Burst burst, int from, int to) implements Effect {}

    /** A shared group, or a subscriber on another node, has fallen behind or caught up. */
    record LagChanged() implements Effect {}

    record Discarded(String clientId, Discard cause, long count) implements Effect {}

    /**
     * Says what the state machine holds or has made beyond its commands, so that new ones can be held back.
     *
     * @param deferredBytes the size of all commands that wait for a later commit
     * @param amplifiedBytes about the size of this commit's effects, where a few commands made many
     */
    record Backpressure(long deferredBytes, long amplifiedBytes) implements Effect {}

    /** The state machine wants a {@link Command.Tick} at this time. */
    record WakeAt(long millis) implements Effect {}

    /** The state machine wants a {@link Command.Screen} for an offline session. */
    record RulesWanted(String clientId, @Nullable String identity, Principal principal) implements Effect {}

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
     * @param unheard in a cluster, where no loop knows every subscriber: the ids of those that nobody subscribes to
     */
    record Published(long connection, PacketIds refused, PacketIds unheard) implements Answer {}

    /** Grants a claim, with what the session holds if it was resumed. */
    record Granted(
            long connection, boolean durable, @Nullable Resumed resumed) implements Answer {}

    /** A session's subscriptions, the QoS 2 packet ids that await PUBREL, and the state of its queue. */
    record Resumed(List<Subscription> subscriptions, byte[] unreleasedIds, Progress progress, long tail) {}

    record Denied(long connection, ReasonCode reason, String explanation) implements Answer {}

    /** The connection must finish what it has read, and leave. */
    record Evict(long connection, ReasonCode reason, String explanation) implements OnConnection {}

    /** Answers an order, whose ticket takes the place of the connection. */
    record Completed(long connection, long count) implements OnConnection {}

    /** The connection no longer has its session, so nothing that it has asked will be answered. */
    record Dropped(long connection) implements OnConnection {}

    record Appended(long connection, Run run) implements OnConnection {}

    record Loaded(long connection, Page page) implements OnConnection {}

    /** The session may send up to this sequence number. */
    record Marked(long connection, long mark) implements OnConnection {}
}
