package dev.nightjar.internal.state;

import static java.util.Objects.requireNonNull;

import dev.nightjar.api.Discard;
import dev.nightjar.internal.queue.MessageRange;
import dev.nightjar.internal.queue.Page;
import dev.nightjar.internal.queue.Progress;
import dev.nightjar.internal.queue.Queue;
import dev.nightjar.internal.queue.SharedAssignment;
import dev.nightjar.internal.queue.Sharing;
import dev.nightjar.internal.store.CommitBudget;
import dev.nightjar.internal.store.KeySpace;
import dev.nightjar.internal.store.Transaction;
import dev.nightjar.mqtt.codec.Bytes;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.codec.Subscription;
import dev.nightjar.util.BoundedMap;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;

/** The shared groups: who belongs to which, and what returns to a group when a member disconnects. */
final class Groups {

    private static final int READING_AHEAD = 32;

    private final Commit commit;
    private final Transaction transaction;
    private final QueueStores queues;
    private final StateIndex index;
    private final SessionQueues sessionQueues;
    private final StateTrace trace;
    private final Map<String, Group> byFilter = new LinkedHashMap<>();

    private final Set<Group> lagging = new LinkedHashSet<>();
    private final Set<Group> toDrain = new LinkedHashSet<>();

    /** The groups that may keep a page of their queue in memory. */
    private final Map<Group, Boolean> readingAhead =
            BoundedMap.lru(READING_AHEAD, (oldest, _) -> oldest.dropReadAhead());

    Groups(
            Commit commit,
            Transaction transaction,
            QueueStores queues,
            StateIndex index,
            SessionQueues sessionQueues,
            StateTrace trace) {
        this.commit = commit;
        this.transaction = transaction;
        this.queues = queues;
        this.index = index;
        this.sessionQueues = sessionQueues;
        this.trace = trace;
        transaction.forEach(KeySpace.GROUP, (key, record) -> create(key.string("a shared filter"), record));
    }

    private Group create(String filter, byte[] record) {
        var group = new Group(commit, transaction, queues, sessionQueues, trace, lagging, filter, record);
        byFilter.put(filter, group);
        index.addGroup(group);
        return group;
    }

    /** Ends the loaded groups whose members were all transient. */
    void endEmptyOnes() {
        List.copyOf(byFilter.values()).forEach(this::endIfEmpty);
    }

    /** See {@link StateMachine#normalize}. Each session must follow, in the order of their ids. */
    void normalize() {
        toDrain.clear();
        readingAhead.clear();
        for (Group group : new TreeMap<>(byFilter).values()) {
            group.dropReadAhead();
            index.moveToFront(group);
        }
    }

    void normalize(SessionState session) {
        for (String filter : session.sharedSubscriptions.keySet()) {
            requireNonNull(byFilter.get(filter)).moveToEnd(session);
        }
    }

    void join(SessionState session, Subscription subscription) {
        String filter = subscription.filter();
        boolean isMember = session.sharedSubscriptions.containsKey(filter);
        session.sharedSubscriptions = SmallMaps.with(session.sharedSubscriptions, filter, subscription);
        if (!isMember) {
            index.countMember(session, filter, 1);
            Objects.requireNonNullElseGet(byFilter.get(filter), () -> create(filter, Bytes.NONE))
                    .add(session);
        }
    }

    void leave(SessionState session, String filter) {
        if (session.sharedSubscriptions.containsKey(filter)) {
            session.sharedSubscriptions = SmallMaps.without(session.sharedSubscriptions, filter);
            if (session.pausedGroups.contains(filter)) {
                session.pausedGroups.remove(filter);
            }
            index.countMember(session, filter, -1);
            Group group = requireNonNull(byFilter.get(filter));
            group.remove(session);
            toDrain.add(group);
            endIfEmpty(group);
        }
    }

    private void endIfEmpty(Group group) {
        if (group.hasEnded()) {
            byFilter.remove(group.name());
            toDrain.remove(group);
            readingAhead.remove(group);
            index.removeGroup(group);
            group.end();
        }
    }

    /** Lets a session's groups assign to it again, since it may have room. */
    void resume(SessionState session) {
        for (String filter : session.pausedGroups) {
            Group group = requireNonNull(byFilter.get(filter));
            group.resume(session);
            toDrain.add(group);
        }
        session.pausedGroups = Set.of();
    }

    /** Lets the groups assign messages in turn, and returns when to call again at the latest. */
    long drain() {
        commit.chargeTo(CommitBudget.Work.GROUPS);
        while (!toDrain.isEmpty() && commit.hasBudget()) {
            Group group = toDrain.iterator().next();
            toDrain.remove(group);
            if (!group.drain()) {
                toDrain.add(group);
            }
            readingAhead.put(group, true);
        }
        long deadline = toDrain.isEmpty() ? MessageView.NEVER : 0;
        for (Group group : List.copyOf(lagging)) {
            group.updateLag();
            deadline = Math.min(deadline, group.stallsAtMillis());
        }
        return deadline;
    }

    /** Passes a message that a member cannot receive to another, or discards it if all have declined. */
    void reassign(SessionState session, long position, Discard cause) {
        Queue queue = requireNonNull(session.queue);
        for (MessageRange range : ranges(queue, position, position + 1)) {
            queue.acknowledge(position, position + 1);
            SharedAssignment assignment = requireNonNull(range.assignment()).declinedAlsoBy(session.id);
            Group group = byFilter.get(assignment.group());
            if (group == null || !group.reassign(range, assignment)) {
                commit.discard(session.id, cause, range.count());
            }
        }
    }

    /** Takes back what a member had not been sent when it disconnected. */
    void takeBackUnsent(SessionState session) {
        takeBack(session, range -> false);
    }

    /** Also takes back what an ended session was sent, but never a QoS 2 delivery that has begun [MQTT-4.8.2-5]. */
    void takeBackUnacknowledged(SessionState session) {
        takeBack(session, range -> range.deliveryQos() == 1);
    }

    private void takeBack(SessionState session, Predicate<MessageRange> evenIfSent) {
        Queue queue = session.queue;
        if (queue == null) {
            return;
        }
        Progress progress = queue.progress();
        var returned = new HashMap<Group, Queue>();
        for (long start = progress.head(); start < queue.assignedEnd(); ) {
            long stop = Math.min(progress.acknowledged().firstPresent(start), queue.assignedEnd());
            for (MessageRange range : ranges(queue, start, stop)) {
                Group group = range.assignment() == null
                        ? null
                        : byFilter.get(range.assignment().group());
                long from = evenIfSent.test(range) ? range.first() : Math.max(range.first(), progress.sent());
                if (group != null && from < range.end()) {
                    Queue target = returned.computeIfAbsent(group, Group::newReturnQueue);
                    group.append(target, range.slice(from, range.end()), Sharing.NONE);
                    queue.acknowledge(from, range.end());
                    toDrain.add(group);
                }
            }
            start = Math.max(progress.head(), progress.acknowledged().firstAbsent(stop));
        }
    }

    /** Returns a queue's messages from one number to before another. A member holds few enough to read at once. */
    private static List<MessageRange> ranges(Queue queue, long start, long stop) {
        var ranges = new ArrayList<MessageRange>();
        for (long from = start; from < stop; ) {
            // Every message has at least a byte, so a short range reads little.
            Page page = queue.read(from, (int) Math.min(stop - from, Integer.MAX_VALUE));
            page.ranges().stream()
                    .filter(range -> range.first() < stop)
                    .forEach(range -> ranges.add(range.slice(range.first(), Math.min(stop, range.end()))));
            from = page.to();
        }
        return ranges;
    }
}
