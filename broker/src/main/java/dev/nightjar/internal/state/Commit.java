package dev.nightjar.internal.state;

import dev.nightjar.api.Discard;
import dev.nightjar.internal.queue.MessageRange;
import dev.nightjar.internal.store.CommitBudget;
import dev.nightjar.internal.store.CommitBudget.Work;
import dev.nightjar.internal.time.BrokerTime;
import java.util.ArrayList;
import java.util.List;

/** The commit that is being built: the time and limits that it goes by, its budget, and the effects that it has so far. */
final class Commit {
    private final CommitBudget budget;
    private final boolean replica;
    private StateLimits limits;
    private BrokerTime time;
    private List<Effect> effects = new ArrayList<>();
    private boolean needsSync;

    Commit(CommitBudget budget, boolean replica, StateLimits limits, BrokerTime time) {
        this.budget = budget;
        this.replica = replica;
        this.limits = limits;
        this.time = time;
    }

    void begin(BrokerTime now) {
        time = now;
        budget.renew(rules().allowanceBytes());
    }

    Outcome finish(boolean wrote) {
        var outcome = new Outcome(effects, wrote, needsSync);
        effects = new ArrayList<>();
        needsSync = false;
        return outcome;
    }

    /** Tells whether this is a cluster's replica. A replica stores all sessions, so that a snapshot holds them. */
    boolean isReplica() {
        return replica;
    }

    StateLimits limits() {
        return limits;
    }

    void setLimits(StateLimits limits) {
        this.limits = limits;
    }

    CommitRules rules() {
        return limits.commits();
    }

    /** Returns the broker's monotonic time, for deadlines. */
    long nowMillis() {
        return time.millis();
    }

    /** Returns the time of day, which is only for display. */
    long wallMillis() {
        return time.wallMillis();
    }

    Work chargeTo(Work work) {
        return budget.chargeTo(work);
    }

    void spend(long bytes) {
        budget.spend(bytes);
    }

    boolean hasBudget() {
        return budget.hasBytesLeft();
    }

    /** Holds back this commit's effects until what has been written is on disk. */
    void requireSync() {
        needsSync = true;
    }

    void emit(Effect effect) {
        effects.add(effect);
    }

    /** Releases messages to the subscribers that do not queue them. Adjacent ranges of a batch become one effect. */
    @SuppressWarnings("ReferenceEquality") // It asks whether they are the same object.
    void deliver(PublishBatch batch, MessageRange range) {
        int last = effects.size() - 1;
        if (last >= 0
                && effects.get(last) instanceof Effect.Deliver before
                && before.batch().records() == batch.records()
                && before.to() == range.from()) {
            effects.set(last, new Effect.Deliver(batch, before.from(), range.to()));
        } else {
            emit(new Effect.Deliver(batch, range.from(), range.to()));
        }
    }

    void discard(String name, Discard cause, long count) {
        if (count > 0) {
            spend(CommitBudget.APPEND_BYTES);
            emit(new Effect.Discarded(name, cause, count));
        }
    }
}
