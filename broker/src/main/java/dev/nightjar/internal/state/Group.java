package dev.nightjar.internal.state;

import static java.util.Objects.requireNonNull;

import dev.nightjar.admin.Fate;
import dev.nightjar.api.Discard;
import dev.nightjar.internal.queue.MessageRange;
import dev.nightjar.internal.queue.Queue;
import dev.nightjar.internal.queue.SharedAssignment;
import dev.nightjar.internal.queue.Sharing;
import dev.nightjar.internal.store.Pressure;
import dev.nightjar.internal.store.Transaction;
import dev.nightjar.mqtt.codec.DeliveryOptions;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.codec.Subscription;
import dev.nightjar.mqtt.topic.Lag;
import java.util.Comparator;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A shared subscription. Messages wait in its queue until a connected member has room, and are then assigned to that
 * member's queue. They come back from there if the member does not take them.
 */
final class Group extends QueueOwner {
    // How much one member may have unacknowledged, within its Receive Maximum. The window grows as it acknowledges.
    private static final long FIRST_WINDOW_MESSAGES = 1024;
    private static final int LARGEST_WINDOW_MESSAGES = 8192;
    private static final int WINDOW_BYTES = 1 << 20;
    private static final int LARGEST_COPIED_BYTES = 64 << 10;
    private static final long STALL_MILLIS = 500;

    private final Commit commit;
    private final QueueStores queues;
    private final SessionQueues sessionQueues;
    private final StateTrace trace;
    private final Set<Group> lagging;
    private final SharedAssignment firstAssignment;
    private final GroupQueue waiting;
    private final LinkedHashSet<SessionState> members = new LinkedHashSet<>(2);
    /** The members that may have room, in the order of their turns. The others have this group among their paused ones. */
    private final Set<SessionState> ready = new LinkedHashSet<>(2);

    private int storedMembers;
    private long assignedAtMillis;

    /** Loads a group from its record, unless that is empty. It keeps itself in the set {@code lagging} while it lags. */
    Group(
            Commit commit,
            Transaction transaction,
            QueueStores queues,
            SessionQueues sessionQueues,
            StateTrace trace,
            Set<Group> lagging,
            String filter,
            byte[] record) {
        this.commit = commit;
        this.queues = queues;
        this.sessionQueues = sessionQueues;
        this.trace = trace;
        this.lagging = lagging;
        firstAssignment = new SharedAssignment(filter, List.of());
        waiting = new GroupQueue(commit, transaction, queues, this, record);
    }

    void add(SessionState member) {
        members.add(member);
        member.pauseGroup(name());
        storedMembers += member.stored ? 1 : 0;
        if (storedMembers > 0 && !waiting.isStored()) {
            waiting.setStored(true);
            members.forEach(sessionQueues::serveStoredGroup);
        } else if (waiting.isStored()) {
            sessionQueues.serveStoredGroup(member);
        }
    }

    void remove(SessionState member) {
        members.remove(member);
        ready.remove(member);
        storedMembers -= member.stored ? 1 : 0;
    }

    void end() {
        commit.discard(name(), Discard.SESSION_ENDED, waiting.abandon(trace));
    }

    /** Gives a member the last turn. Doing this to all members erases the history of their turns. */
    void moveToEnd(SessionState member) {
        members.addLast(member);
        ready.remove(member);
        member.pauseGroup(name());
    }

    void resume(SessionState member) {
        ready.add(member);
    }

    /** Takes published messages: assigns what members have room for, and queues the rest. */
    void offer(MessageRange range, Sharing sharing) {
        MessageRange rest =
                waiting.isEmpty() ? assign(range, sharing == Sharing.LATER_COMMITS ? sharing : Sharing.NONE) : range;
        commit.spend(rest != null && rest.qos() == 0 ? (long) Long.BYTES * members.size() : 0);
        // Like a session, a group does not keep QoS 0 for members that are all offline.
        if (rest != null && (rest.qos() > 0 || members.stream().anyMatch(SessionState::isConnected))) {
            trace.step(rest, this, Fate.QUEUED, "until a member has room");
            append(waiting.last(), rest, sharing);
        } else if (rest != null) {
            trace.step(rest, this, Fate.OFFLINE, "every member is offline, and QoS 0 is not queued");
        }
        updateLag();
    }

    /** Adds an empty queue ahead of all that wait, for the messages that one member returns. */
    Queue newReturnQueue() {
        return waiting.addFirst();
    }

    void append(Queue queue, MessageRange range, Sharing sharing) {
        if (range.qos() > 0 && waiting.isStored()) {
            commit.requireSync();
        }
        queue.append(range, DeliveryOptions.UNCHANGED, null, sharing);
    }

    /** Assigns queued messages while members have room. Returns false if the commit's budget ran out first. */
    boolean drain() {
        for (boolean more = true; more && nextWithRoom() != null; ) {
            if (!commit.hasBudget()) {
                return false;
            }
            more = waiting.assignNext(range -> assign(range, Sharing.NONE));
        }
        if (storedMembers == 0 && waiting.isEmpty()) {
            waiting.setStored(false);
        }
        return true;
    }

    void dropReadAhead() {
        waiting.dropReadAhead();
    }

    /** Divides a range among the members that have room, and returns what is left of it. */
    private @Nullable MessageRange assign(MessageRange range, Sharing sharing) {
        long count = range.count();
        for (SessionState member; (member = nextWithRoom()) != null; ) {
            // Idle members get equal parts. Busy ones take whole ranges, which is cheaper and evens out over turns.
            long portion = Math.max((count + ready.size() - 1) / ready.size(), member.queued());
            long fitting = Math.min(
                    freeWindow(member), 1 + (WINDOW_BYTES - member.queuedBytes()) * range.count() / range.size());
            MessageRange share =
                    range.slice(range.first(), range.first() + Math.min(range.count(), Math.min(portion, fitting)));
            assignTo(member, share, firstAssignment, sharing);
            assignedAtMillis = commit.nowMillis();
            ready.remove(member);
            ready.add(member);
            if (share.end() == range.end()) {
                return null;
            }
            range = range.after(share);
        }
        return range;
    }

    /** Assigns a range to the least busy member that has not declined it, and tells whether there was one. */
    boolean reassign(MessageRange range, SharedAssignment assignment) {
        Optional<SessionState> next = members.stream()
                .filter(member -> !assignment.declinedBy().contains(member.id))
                .filter(member -> member.isConnected() || range.qos() > 0)
                .min(Comparator.<SessionState, Boolean>comparing(member -> !member.isConnected())
                        .thenComparingLong(SessionState::queued));
        next.ifPresent(member -> assignTo(member, range, assignment, Sharing.NONE));
        return next.isPresent();
    }

    private void assignTo(SessionState member, MessageRange range, SharedAssignment assignment, Sharing sharing) {
        Subscription subscription = requireNonNull(member.sharedSubscriptions.get(name()));
        sessionQueues.append(member, range, subscription.options(), assignment, sharing);
    }

    private @Nullable SessionState nextWithRoom() {
        for (Iterator<SessionState> turns = ready.iterator(); turns.hasNext(); turns.remove()) {
            SessionState member = turns.next();
            if (member.isConnected() && freeWindow(member) > 0 && member.queuedBytes() < WINDOW_BYTES) {
                return member;
            }
            member.pauseGroup(name());
        }
        return null;
    }

    private static long freeWindow(SessionState member) {
        long window = Math.min(FIRST_WINDOW_MESSAGES + member.acknowledgedCount, LARGEST_WINDOW_MESSAGES);
        return Math.min(member.receiveMaximum, window) - member.queued();
    }

    /** A group lags when its queue in memory is large, and is stalled if its members then take nothing for a while. */
    void updateLag() {
        boolean isLarge = !hasEnded()
                && !waiting.isStored()
                && queues.inMemory().pressure().atLeast(Pressure.RISING)
                && queues.inMemory().isLarge(queue());
        Lag current =
                !isLarge ? Lag.NONE : commit.nowMillis() - assignedAtMillis < STALL_MILLIS ? Lag.BEHIND : Lag.STALLED;
        if (current != lag()) {
            setLag(current);
            commit.emit(new Effect.LagChanged());
            if (isLarge) {
                lagging.add(this);
            } else {
                lagging.remove(this);
            }
        }
    }

    /** Returns when the group will count as stalled, unless its members take more. */
    long stallsAtMillis() {
        return lag() == Lag.BEHIND ? assignedAtMillis + STALL_MILLIS : MessageView.NEVER;
    }

    @Override
    long queueingBytes(MessageRange range, Publisher publisher) {
        // Each member's share is copied.
        return Math.min(range.count(), members.size()) * super.queueingBytes(range, publisher)
                + Math.min(range.size(), LARGEST_COPIED_BYTES);
    }

    @Override
    boolean hasEnded() {
        return members.isEmpty();
    }

    @Override
    Queue queue() {
        return waiting.last();
    }

    @Override
    public String name() {
        return firstAssignment.group();
    }

    @Override
    public boolean isConnected() {
        return false;
    }

    @Override
    boolean isQueueStored() {
        return waiting.isStored();
    }

    @Override
    boolean queues(int qos, DeliveryOptions options) {
        return true;
    }
}
