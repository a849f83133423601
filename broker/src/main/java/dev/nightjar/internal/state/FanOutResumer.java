package dev.nightjar.internal.state;

import dev.nightjar.internal.queue.MessageRange;
import dev.nightjar.internal.queue.Sharing;
import dev.nightjar.internal.store.CommitBudget;
import dev.nightjar.mqtt.codec.DeliveryOptions;
import dev.nightjar.mqtt.topic.Recipients;
import java.util.ArrayList;
import java.util.PriorityQueue;
import org.jspecify.annotations.Nullable;

/**
 * Adds the first {@link StoredFanOut} to its queues in the order of their owners' names, over as many commits as that
 * takes. Each commit stores how far it came, so that every queue gets the messages exactly once even after a crash.
 */
final class FanOutResumer {
    private record Target(QueueOwner owner, DeliveryOptions options) implements Comparable<Target> {
        @Override
        public int compareTo(Target other) {
            return compareTo(other.owner.name(), other.owner instanceof Group);
        }

        /** A client id may be spelled like a shared filter. */
        int compareTo(String name, boolean isGroup) {
            int order = owner.name().compareTo(name);
            return order != 0 ? order : Boolean.compare(owner instanceof Group, isGroup);
        }

        String position() {
            return (owner instanceof Group ? "g" : "s") + owner.name();
        }

        boolean isAfter(String position) {
            return compareTo(position.substring(1), position.charAt(0) == 'g') > 0;
        }
    }

    /** The fan-out that is under way. A heap spreads the cost of sorting its targets over its commits. */
    private record Current(StoredFanOut stored, MessageRange range, PriorityQueue<Target> targets) {}

    private final Commit commit;
    private final StoredFanOuts fanOuts;
    private final RangeMatcher matcher;
    private final Publishing publishing;
    private @Nullable Current current;

    FanOutResumer(Commit commit, StoredFanOuts fanOuts, RangeMatcher matcher, Publishing publishing) {
        this.commit = commit;
        this.fanOuts = fanOuts;
        this.matcher = matcher;
        this.publishing = publishing;
    }

    /** See {@link StateMachine#normalize}. */
    void normalize() {
        current = null;
        fanOuts.normalize();
    }

    /** Continues for as long as the commit's budget allows. */
    void resume() {
        commit.chargeTo(CommitBudget.Work.STORED_FAN_OUT);
        while (!fanOuts.isEmpty() && commit.hasBudget()) {
            Current first = current != null ? current : begin();
            String reached = queueSome(first);
            current = first.targets.isEmpty() ? null : first;
            if (current != null) {
                fanOuts.setReached(reached);
            } else {
                fanOuts.remove(first.stored);
            }
        }
    }

    /** Serves at least one target, if any is left, and returns the position of the last. */
    private String queueSome(Current first) {
        Publisher publisher = first.stored.publisher();
        boolean mayShed = mayShed(first.stored);
        Target target;
        do {
            target = first.targets.poll();
            if (target != null && !target.owner.hasEnded()) {
                publishing.queue(publisher, first.range, target.owner, target.options, Sharing.LATER_COMMITS, mayShed);
            }
        } while (target != null && commit.hasBudget());
        return target == null ? "" : target.position();
    }

    private boolean mayShed(StoredFanOut fanOut) {
        return fanOut.shedding() == StoredFanOut.Shedding.AT_QOS_0
                || (fanOut.shedding() == StoredFanOut.Shedding.AS_A_WILL && publishing.mustShedWills());
    }

    private Current begin() {
        StoredFanOut stored = fanOuts.first();
        commit.spend(commit.rules().willBytes() + stored.records().length);
        MessageRange range = matcher.next(stored.publisher(), stored.records(), 0);
        if (range.to() < stored.records().length) {
            stored = fanOuts.split(stored, range.to());
        }
        String reached = stored.reached();
        Recipients<QueueOwner> recipients = matcher.recipients();
        var targets = new ArrayList<Target>();
        for (int i = 0; i < recipients.size(); i++) {
            var target = new Target(recipients.recipient(i), recipients.options(i));
            if (reached == null || target.isAfter(reached)) {
                targets.add(target);
            }
        }
        if (reached == null) {
            publishing.retain(stored.publisher(), range, mayShed(stored));
            commit.deliver(stored.publisher().batchWithoutConnection(range.data()), range);
        }
        return new Current(stored, range, new PriorityQueue<>(targets));
    }
}
