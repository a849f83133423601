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
import dev.nightjar.mqtt.codec.Bytes;
import dev.nightjar.mqtt.codec.DeliveryOptions;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.codec.Subscription;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;

/** The shared subscriptions: who belongs to which, and what returns to a group when a member goes. */
final class Groups {

    private static final int READING_AHEAD = 32;

    private final StateContext step;
    private final Map<String, Group> byFilter = new LinkedHashMap<>();
    private final Set<Group> toDrain = new LinkedHashSet<>();

    /** The groups that keep a page of their queue in memory, the latest last. */
    private final Set<Group> readingAhead = new LinkedHashSet<>();

    Groups(StateContext step) {
        this.step = step;
        step.transaction.forEach(KeySpace.GROUP, (key, value) -> {
            String filter = key.string("a shared filter");
            byFilter.put(filter, new Group(step, filter, value));
        });
    }

    /** Ends the loaded groups whose members were all transient. */
    void endEmptyOnes() {
        List.copyOf(byFilter.values()).forEach(this::endIfEmpty);
    }

    void join(SessionState session, Subscription subscription) {
        Group.Member member = session.memberships.get(subscription.filter());
        if (member != null) {
            member.subscription = subscription;
            return;
        }
        Group group = byFilter.computeIfAbsent(subscription.filter(), filter -> new Group(step, filter, Bytes.NONE));
        member = new Group.Member(group, session, subscription);
        session.memberships = SessionState.with(session.memberships, subscription.filter(), member);
        group.add(member);
    }

    void leave(SessionState session, String filter) {
        Group.Member member = session.memberships.get(filter);
        if (member != null) {
            session.memberships = SessionState.without(session.memberships, filter);
            if (session.resting.contains(member)) {
                session.resting.remove(member);
            }
            member.group.remove(member);
            toDrain.add(member.group);
            endIfEmpty(member.group);
        }
    }

    private void endIfEmpty(Group group) {
        if (group.isEmpty()) {
            byFilter.remove(group.name());
            toDrain.remove(group);
            readingAhead.remove(group);
            group.end();
        }
    }

    void hasRoom(SessionState session) {
        for (Group.Member member : session.resting) {
            member.group.wake(member);
            toDrain.add(member.group);
        }
        session.resting = Set.of();
    }

    /** Lets the groups deal in turn, and returns when to call again at the latest. */
    long drain() {
        step.budget.chargeTo(CommitBudget.Work.GROUPS);
        while (!toDrain.isEmpty() && step.budget.hasRoom()) {
            Group group = toDrain.iterator().next();
            toDrain.remove(group);
            if (!group.drain()) {
                toDrain.add(group);
            }
            readingAhead.remove(group);
            readingAhead.add(group);
            if (readingAhead.size() > READING_AHEAD) {
                Group oldest = readingAhead.iterator().next();
                oldest.waiting.forgetFront();
                readingAhead.remove(oldest);
            }
        }
        long deadline = toDrain.isEmpty() ? MessageView.NEVER : 0;
        for (Group group : List.copyOf(step.laggingGroups)) {
            group.updateLag();
            deadline = Math.min(deadline, group.stallsAtMillis());
        }
        return deadline;
    }

    /** Passes a message that a member cannot receive to another, or discards it if all have declined. */
    void passOn(SessionState session, long position, Discard cause) {
        Queue queue = requireNonNull(session.queue);
        for (MessageRange range : runs(queue, position, position + 1)) {
            queue.acknowledge(position, position + 1);
            SharedAssignment assignment = requireNonNull(range.assignment()).declinedAlsoBy(session.id);
            Group group = byFilter.get(assignment.group());
            if (group == null || !group.passOn(range, assignment)) {
                step.discard(session.id, cause, range.count());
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
        for (long start = progress.head(); start < queue.groupsEnd(); ) {
            long stop = Math.min(progress.acknowledged().firstPresent(start), queue.groupsEnd());
            for (MessageRange range : runs(queue, start, stop)) {
                Group group = range.assignment() == null
                        ? null
                        : byFilter.get(range.assignment().group());
                long from = evenIfSent.test(range) ? range.first() : Math.max(range.first(), progress.sent());
                if (group != null && from < range.end()) {
                    group.append(
                            returned.computeIfAbsent(group, unused -> group.waiting.addFirst()),
                            range.slice(from, range.end()),
                            DeliveryOptions.UNCHANGED,
                            null,
                            Sharing.NONE);
                    queue.acknowledge(from, range.end());
                    toDrain.add(group);
                }
            }
            start = Math.max(progress.head(), progress.acknowledged().firstAbsent(stop));
        }
    }

    /** Returns a queue's messages from one number to before another. A member holds few enough to read at once. */
    private static List<MessageRange> runs(Queue queue, long start, long stop) {
        var runs = new ArrayList<MessageRange>();
        for (long from = start; from < stop; ) {
            // Every message has at least a byte, so a short range reads little.
            Page page = queue.read(from, (int) Math.min(stop - from, Integer.MAX_VALUE));
            page.ranges().stream()
                    .filter(range -> range.first() < stop)
                    .forEach(range -> runs.add(range.slice(range.first(), Math.min(stop, range.end()))));
            from = page.to();
        }
        return runs;
    }
}
