package dev.nightjar.state;

import static java.util.Objects.requireNonNull;

import dev.nightjar.queue.Queue;
import dev.nightjar.queue.Run;
import dev.nightjar.store.KeySpace;
import dev.nightjar.store.Pressure;
import dev.nightjar.topic.Entry;
import dev.nightjar.wire.Grant;
import dev.nightjar.wire.Subscription;
import dev.nightjar.wire.Writer;
import java.util.ArrayDeque;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A shared subscription. Messages wait in its queue until a connected member has room, and then move to that member's
 * queue, from where they come back if the member does not take them.
 */
final class Group extends Holder {
    // What one member may hold unacknowledged, if its Receive Maximum allows as much. It grows as the member
    // acknowledges.
    private static final int FIRST_WINDOW_MESSAGES = 1024;
    private static final int LARGEST_WINDOW_MESSAGES = 8192;
    private static final int MEMBER_WINDOW_BYTES = 1 << 20;
    private static final int PAGE_BYTES = 128 << 10;
    private static final long PATIENCE_MILLIS = 500;

    /** One session's place in one group. */
    static final class Member {
        final Group group;
        final SessionState session;
        Subscription subscription;

        Member(Group group, SessionState session, Subscription subscription) {
            this.group = group;
            this.session = session;
            this.subscription = subscription;
        }
    }

    private final String filter;
    private final Entry<Holder> entry;
    private final Set<Member> members = new LinkedHashSet<>();
    /** The members that may have room, in the order of their turns. */
    private final Set<Member> ready = new LinkedHashSet<>();
    /** The front of the queue, read ahead. */
    private final ArrayDeque<Run> front = new ArrayDeque<>(1);

    private int durableMembers;
    private boolean stored;
    private long dealtAtMillis;

    /** Makes a group, around its stored queue unless that id is 0. */
    Group(Step step, String filter, long queueId) {
        super(step);
        this.filter = filter;
        stored = queueId != 0;
        queue = stored ? step.storedQueues.claim(queueId, this) : step.transientQueues.create(this);
        entry = step.index.add(Step.GROUP_LANE, this, new Subscription(filter, false, Grant.UNCHANGED));
    }

    static byte[] key(String filter) {
        return KeySpace.GROUP.key().string(filter).toBytes();
    }

    private Queue queue() {
        return requireNonNull(queue);
    }

    void add(Member member) {
        members.add(member);
        durableMembers += member.session.durable ? 1 : 0;
        if (durableMembers > 0 && !stored) {
            stored = true;
            queue().moveTo(step.storedQueues);
            step.transaction.put(key(filter), new Writer().i64(queue().id()).toBytes());
            members.forEach(each -> each.session.serveStoredGroup());
        } else if (stored) {
            member.session.serveStoredGroup();
        }
    }

    void remove(Member member) {
        members.remove(member);
        ready.remove(member);
        durableMembers -= member.session.durable ? 1 : 0;
    }

    boolean isEmpty() {
        return members.isEmpty();
    }

    void end() {
        step.index.remove(entry);
        abandonQueue();
        if (stored) {
            step.transaction.delete(key(filter));
        }
    }

    void hasRoom(Member member) {
        ready.add(member);
    }

    /** Tells whether the members are working, but the queue in memory grows all the same. */
    boolean isFallingBehind() {
        return !stored
                && pressure().atLeast(Pressure.RISING)
                && step.nowMillis - dealtAtMillis < PATIENCE_MILLIS
                && queueStore().isLarge(queue());
    }

    @Override
    void take(Run run, Grant grant, boolean shared) {
        Run rest = queue().size() == 0 ? deal(run) : run;
        // Like a session, a group does not keep QoS 0 for members that are all offline.
        if (rest != null && (rest.qos() > 0 || members.stream().anyMatch(member -> member.session.isSending()))) {
            append(queue(), rest, Grant.UNCHANGED, null, shared);
        }
    }

    /** Deals from the queue while members have room. */
    void drain() {
        Queue waiting = queue();
        while (waiting.progress().head() < waiting.tail() && nextWithRoom() != null) {
            long head = waiting.progress().head();
            if (front.isEmpty()) {
                front.addAll(waiting.read(head, PAGE_BYTES).runs());
            }
            if (stored) {
                step.requireSync(); // Or a crash could deal the same QoS 0 message twice.
            }
            Run run = front.poll();
            Run rest = run == null ? null : deal(run);
            waiting.settle(head, run == null ? waiting.tail() : rest == null ? run.end() : rest.first());
            if (rest != null) {
                front.addFirst(rest);
            }
        }
        if (stored && durableMembers == 0 && waiting.size() == 0) {
            stored = false;
            waiting.moveTo(step.transientQueues);
            step.transaction.delete(key(filter));
        }
    }

    /** Shares a run evenly among the members with room, and returns what is left of it. */
    private @Nullable Run deal(Run run) {
        long count = run.count();
        for (Member member; (member = nextWithRoom()) != null; ) {
            long fairShare = (count + ready.size() - 1) / ready.size();
            long bytesLeft = MEMBER_WINDOW_BYTES - member.session.queuedBytes();
            long fitting = Math.min(room(member.session), 1 + bytesLeft * run.count() / run.size());
            // Idle members get equal parts. Busy ones take runs whole, which is cheaper and evens out by turns.
            long stop = run.first()
                    + Math.min(run.count(), Math.min(Math.max(fairShare, member.session.queued()), fitting));
            Run share = run.slice(run.first(), stop);
            member.session.enqueue(share, member.subscription.grant(), filter, false);
            dealtAtMillis = step.nowMillis;
            ready.remove(member);
            ready.add(member);
            if (stop == run.end()) {
                return null;
            }
            run = run.after(share);
        }
        return run;
    }

    private @Nullable Member nextWithRoom() {
        for (Iterator<Member> turns = ready.iterator(); turns.hasNext(); turns.remove()) {
            Member member = turns.next();
            if (member.session.isSending()
                    && room(member.session) > 0
                    && member.session.queuedBytes() < MEMBER_WINDOW_BYTES) {
                return member;
            }
        }
        return null;
    }

    private static long room(SessionState session) {
        long window = Math.min(FIRST_WINDOW_MESSAGES + session.settledCount, LARGEST_WINDOW_MESSAGES);
        return Math.min(session.receiveMaximum, window) - session.queued();
    }

    @Override
    public String name() {
        return filter;
    }

    @Override
    public boolean isSending() {
        return false;
    }

    @Override
    boolean isQueueStored() {
        return stored;
    }

    @Override
    boolean queues(int qos, Grant grant) {
        return true;
    }

    @Override
    public void expired(long count) {
        front.clear();
        super.expired(count);
    }
}
