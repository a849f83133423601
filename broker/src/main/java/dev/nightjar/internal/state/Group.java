package dev.nightjar.internal.state;

import dev.nightjar.admin.Fate;
import dev.nightjar.api.Discard;
import dev.nightjar.internal.queue.MessageRange;
import dev.nightjar.internal.queue.Queue;
import dev.nightjar.internal.queue.SharedAssignment;
import dev.nightjar.internal.queue.Sharing;
import dev.nightjar.internal.store.Pressure;
import dev.nightjar.mqtt.codec.DeliveryOptions;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.codec.Subscription;
import dev.nightjar.mqtt.topic.IndexEntry;
import dev.nightjar.mqtt.topic.Lag;
import java.util.Comparator;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A shared subscription. Messages wait in its queue until a connected member has room, and then move to that member's
 * queue, from where they come back if the member does not take them.
 */
final class Group extends QueueOwner {
    // What one member may hold unacknowledged, if its Receive Maximum allows as much. It grows as the member
    // acknowledges.
    private static final int FIRST_WINDOW_MESSAGES = 1024;
    private static final int LARGEST_WINDOW_MESSAGES = 8192;
    private static final int WINDOW_BYTES = 1 << 20;
    private static final int LARGEST_COPIED_BYTES = 64 << 10;
    private static final long PATIENCE_MILLIS = 500;
    private static final int GROUP_HEAP_BYTES = 700;
    private static final int MEMBER_HEAP_BYTES = 350;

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

    final GroupQueue waiting;
    private final SharedAssignment firstDeal;
    private final IndexEntry<QueueOwner> entry;
    private final Set<Member> members = new LinkedHashSet<>(2);
    /** The members that may have room, in the order of their turns. The others wait in their sessions to be woken. */
    private final Set<Member> ready = new LinkedHashSet<>(2);

    private int durableMembers;
    private long dealtAtMillis;

    /** Makes a group, from its stored record unless that is empty. */
    Group(StateContext step, String filter, byte[] record) {
        super(step);
        firstDeal = new SharedAssignment(filter, List.of());
        waiting = new GroupQueue(step, this, record);
        entry = step.index.add(IndexPartitions.GROUP, this, new Subscription(filter, false, DeliveryOptions.UNCHANGED));
        step.index.charge(GROUP_HEAP_BYTES);
    }

    void add(Member member) {
        members.add(member);
        step.census.memberships(member.session, 1);
        member.session.rest(member);
        step.index.charge(MEMBER_HEAP_BYTES + name().length());
        durableMembers += member.session.isKept() ? 1 : 0;
        if (durableMembers > 0 && !waiting.isStored()) {
            waiting.setStored(true);
            members.forEach(each -> each.session.serveStoredGroup());
        } else if (waiting.isStored()) {
            member.session.serveStoredGroup();
        }
    }

    void remove(Member member) {
        members.remove(member);
        step.census.memberships(member.session, -1);
        ready.remove(member);
        step.index.charge(-MEMBER_HEAP_BYTES - name().length());
        durableMembers -= member.session.isKept() ? 1 : 0;
    }

    boolean isEmpty() {
        return members.isEmpty();
    }

    void end() {
        step.index.remove(entry);
        step.index.charge(-GROUP_HEAP_BYTES);
        step.discard(name(), Discard.SESSION_ENDED, waiting.abandon());
    }

    void wake(Member member) {
        ready.add(member);
    }

    /** Judges whether the queue in memory has grown large, and if so whether the members are working it off. */
    void updateLag() {
        boolean isLarge = !hasEnded()
                && !waiting.isStored()
                && queueStore().pressure().atLeast(Pressure.RISING)
                && queueStore().isLarge(queue());
        Lag current = !isLarge ? Lag.NONE : step.nowMillis - dealtAtMillis < PATIENCE_MILLIS ? Lag.BEHIND : Lag.STALLED;
        if (current != lag()) {
            setLag(current);
            step.emit(new Effect.LagChanged());
            if (isLarge) {
                step.laggingGroups.add(this);
            } else {
                step.laggingGroups.remove(this);
            }
        }
    }

    /** Returns when its members will count as stalled, unless they take more. */
    long stallsAtMillis() {
        return lag() == Lag.BEHIND ? dealtAtMillis + PATIENCE_MILLIS : MessageView.NEVER;
    }

    @Override
    long takingBytes(MessageRange range, Publisher publisher) {
        // Each member's share is copied.
        return Math.min(range.count(), members.size()) * super.takingBytes(range, publisher)
                + Math.min(range.size(), LARGEST_COPIED_BYTES);
    }

    @Override
    boolean hasEnded() {
        return isEmpty();
    }

    @Override
    void take(MessageRange range, DeliveryOptions options, Sharing sharing, Publisher publisher) {
        MessageRange rest =
                waiting.isEmpty() ? deal(range, sharing == Sharing.LATER_COMMITS ? sharing : Sharing.NONE) : range;
        step.budget.spend(rest != null && rest.qos() == 0 ? (long) Long.BYTES * members.size() : 0);
        // Like a session, a group does not keep QoS 0 for members that are all offline.
        if (rest != null && (rest.qos() > 0 || members.stream().anyMatch(member -> member.session.isConnected()))) {
            step.trace(rest, name(), Fate.QUEUED, "until a member has room");
            append(waiting.last(), rest, DeliveryOptions.UNCHANGED, null, sharing);
        } else if (rest != null) {
            step.trace(rest, name(), Fate.OFFLINE, "every member is away, and QoS 0 is not queued");
        }
        updateLag();
    }

    /** Deals from the queue while members have room. Returns false if the commit's budget ran out first. */
    boolean drain() {
        for (boolean more = true; more && nextWithRoom() != null; ) {
            if (!step.budget.hasRoom()) {
                return false;
            }
            more = waiting.dealNext(range -> deal(range, Sharing.NONE));
        }
        if (durableMembers == 0 && waiting.isEmpty()) {
            waiting.setStored(false);
        }
        return true;
    }

    /** Shares a run evenly among the members with room, and returns what is left of it. */
    private @Nullable MessageRange deal(MessageRange range, Sharing sharing) {
        long count = range.count();
        for (Member member; (member = nextWithRoom()) != null; ) {
            SessionState session = member.session;
            // Idle members get equal parts. Busy ones take runs whole, which is cheaper and evens out by turns.
            long portion = Math.max((count + ready.size() - 1) / ready.size(), session.queued());
            long fitting =
                    Math.min(room(session), 1 + (WINDOW_BYTES - session.openBytes()) * range.count() / range.size());
            MessageRange share =
                    range.slice(range.first(), range.first() + Math.min(range.count(), Math.min(portion, fitting)));
            session.enqueue(share, member.subscription.options(), firstDeal, sharing);
            dealtAtMillis = step.nowMillis;
            ready.remove(member);
            ready.add(member);
            if (share.end() == range.end()) {
                return null;
            }
            range = range.after(share);
        }
        return range;
    }

    /** Gives a run to the least busy member that has not declined it, and tells whether there was one. */
    boolean passOn(MessageRange range, SharedAssignment assignment) {
        Optional<Member> next = members.stream()
                .filter(member -> !assignment.declinedBy().contains(member.session.id))
                .filter(member -> member.session.isConnected() || range.qos() > 0)
                .min(Comparator.<Member, Boolean>comparing(member -> !member.session.isConnected())
                        .thenComparingLong(member -> member.session.queued()));
        next.ifPresent(
                member -> member.session.enqueue(range, member.subscription.options(), assignment, Sharing.NONE));
        return next.isPresent();
    }

    private @Nullable Member nextWithRoom() {
        for (Iterator<Member> turns = ready.iterator(); turns.hasNext(); turns.remove()) {
            Member member = turns.next();
            SessionState session = member.session;
            if (session.isConnected() && room(session) > 0 && session.openBytes() < WINDOW_BYTES) {
                return member;
            }
            session.rest(member);
        }
        return null;
    }

    private static long room(SessionState session) {
        long window = Math.min(FIRST_WINDOW_MESSAGES + session.settledCount, LARGEST_WINDOW_MESSAGES);
        return Math.min(session.receiveMaximum, window) - session.queued();
    }

    @Override
    Queue queue() {
        return waiting.last();
    }

    @Override
    public String name() {
        return firstDeal.group();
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

    @Override
    public void expired(long count) {
        waiting.forgetFront();
        super.expired(count);
    }
}
