package dev.nightjar.state;

import dev.nightjar.queue.Page;
import dev.nightjar.queue.Progress;
import dev.nightjar.queue.Queue;
import dev.nightjar.queue.Run;
import dev.nightjar.store.KeySpace;
import dev.nightjar.wire.Bytes;
import dev.nightjar.wire.Grant;
import dev.nightjar.wire.Subscription;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;

/** The shared subscriptions: who belongs to which, and what returns to a group when a member goes. */
final class Groups {
    private static final int PAGE_BYTES = 1 << 20;

    private final Step step;
    private final Map<String, Group> byFilter = new LinkedHashMap<>();
    private final Set<Group> toDrain = new LinkedHashSet<>();

    Groups(Step step) {
        this.step = step;
        step.transaction.forEach(KeySpace.GROUP, (key, value) -> {
            String filter = key.string("a shared filter");
            byFilter.put(filter, new Group(step, filter, Bytes.getLong(value, 0)));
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
        Group group = byFilter.computeIfAbsent(subscription.filter(), filter -> new Group(step, filter, 0));
        member = new Group.Member(group, session, subscription);
        session.memberships = SessionState.growable(session.memberships);
        session.memberships.put(subscription.filter(), member);
        group.add(member);
    }

    void leave(SessionState session, String filter) {
        if (session.memberships.containsKey(filter)) {
            Group.Member member = session.memberships.remove(filter);
            member.group.remove(member);
            toDrain.add(member.group);
            endIfEmpty(member.group);
        }
    }

    private void endIfEmpty(Group group) {
        if (group.isEmpty()) {
            byFilter.remove(group.name());
            toDrain.remove(group);
            group.end();
        }
    }

    void hasRoom(SessionState session) {
        for (Group.Member member : session.memberships.values()) {
            member.group.hasRoom(member);
            toDrain.add(member.group);
        }
    }

    void drain() {
        toDrain.forEach(Group::drain);
        toDrain.clear();
    }

    /** Takes back what a member had not been sent when it disconnected. */
    void takeBackUnsent(SessionState session) {
        takeBack(session, run -> false);
    }

    /** Also takes back what an ended session was sent, but never a QoS 2 delivery that has begun [MQTT-4.8.2-5]. */
    void takeBackUnacknowledged(SessionState session) {
        takeBack(session, run -> run.deliveryQos() == 1);
    }

    private void takeBack(SessionState session, Predicate<Run> evenIfSent) {
        Queue queue = session.queue;
        for (long from = queue == null ? 0 : queue.progress().head(); queue != null && from < queue.groupsEnd(); ) {
            Page page = queue.read(from, PAGE_BYTES);
            for (Run run : page.runs()) {
                Group group = run.group() == null ? null : byFilter.get(run.group());
                if (group != null) {
                    handBack(
                            queue,
                            run,
                            evenIfSent.test(run) ? 0 : queue.progress().sent(),
                            group);
                }
            }
            from = page.to();
        }
    }

    private static void handBack(Queue queue, Run run, long from, Group group) {
        Progress progress = queue.progress();
        while (true) {
            long start = progress.settled().firstAbsent(Math.max(Math.max(from, run.first()), progress.head()));
            if (start >= run.end()) {
                return;
            }
            long stop = Math.min(progress.settled().firstPresent(start), run.end());
            queue.settle(start, stop);
            group.take(run.slice(start, stop), Grant.UNCHANGED, false);
        }
    }
}
