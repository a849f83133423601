package dev.nightjar.state;

import dev.nightjar.admin.Fate;
import dev.nightjar.api.Discard;
import dev.nightjar.io.Moment;
import dev.nightjar.queue.QueueStore;
import dev.nightjar.queue.Run;
import dev.nightjar.store.CommitBudget;
import dev.nightjar.store.MemoryStore;
import dev.nightjar.store.Pressure;
import dev.nightjar.store.Room;
import dev.nightjar.store.Store;
import dev.nightjar.store.Transaction;
import dev.nightjar.topic.SubscriptionIndex;
import dev.nightjar.watch.Tracer;
import dev.nightjar.wire.Publication;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** The batch being applied: its time, the stores that it changes and the effects that it has. */
final class Step {

    private static final int TRACE_READS_BYTES = 4 << 20;

    /** Whether this is one of a cluster's replicas, which store all sessions so that a snapshot holds them. */
    final boolean replica;

    Bounds bounds;
    final CommitBudget budget = new CommitBudget();
    final Transaction transaction;
    final SubscriptionIndex<Holder> index = new SubscriptionIndex<>();
    final QueueStore storedQueues;
    final QueueStore transientQueues;
    private final Store transientStore;
    private final Transaction transientTransaction;

    final Census census = new Census();
    final Set<Group> laggingGroups = new LinkedHashSet<>();

    /** The feeds that ask for {@link ClientEvents}. */
    final Set<SessionState> eventFeeds = new TreeSet<>(Comparator.comparing(SessionState::name));

    /** The broker's own time, for deadlines. */
    long nowMillis;

    /** The time of day, for what is shown to people. */
    long wallMillis;

    /** Null while nothing is traced. It only hears, so the state does not depend on it. */
    @Nullable
    Tracer tracer;

    /** What traces may still read from the store in this batch. */
    int traceReadsLeftBytes;

    private List<Effect> effects = new ArrayList<>();
    private boolean needsSync;

    Step(Store store, Bounds bounds, boolean replica) {
        this.replica = replica;
        this.bounds = bounds;
        transaction = new Transaction(store, budget);
        storedQueues = new QueueStore(transaction);
        transientStore = new MemoryStore(bounds.transientBytes());
        transientTransaction = new Transaction(transientStore, budget);
        transientQueues = new QueueStore(transientTransaction);
    }

    void setTime(Moment now) {
        nowMillis = now.millis();
        wallMillis = now.wallMillis();
    }

    void begin(Moment now, Room room) {
        setTime(now);
        budget.renew(bounds.commits().allowanceBytes());
        traceReadsLeftBytes = TRACE_READS_BYTES;
        storedQueues.begin(nowMillis, room);
        transientQueues.begin(nowMillis, transientStore.room());
    }

    QueueStore queues(boolean stored) {
        return stored ? storedQueues : transientQueues;
    }

    boolean isStoreFull() {
        return storedQueues.pressure() == Pressure.FULL;
    }

    /** Returns when the queues next have work to do. */
    long saveQueues() {
        storedQueues.save();
        transientQueues.save();
        return Math.min(storedQueues.nextDeadline(), transientQueues.nextDeadline());
    }

    Outcome commit() {
        transientTransaction.commit();
        var outcome = new Outcome(effects, transaction.commit(), needsSync);
        effects = new ArrayList<>();
        needsSync = false;
        return outcome;
    }

    /** Holds back this batch's effects until what has been written is on disk. */
    void requireSync() {
        needsSync = true;
    }

    void emit(Effect effect) {
        effects.add(effect);
    }

    void deliver(Burst burst, int from, int to) {
        int last = effects.size() - 1;
        if (last >= 0
                && effects.get(last) instanceof Effect.Deliver before
                && before.burst().records() == burst.records()
                && before.to() == from) {
            effects.set(last, new Effect.Deliver(burst, before.from(), to));
        } else {
            effects.add(new Effect.Deliver(burst, from, to));
        }
    }

    void trace(Run run, String clientId, Fate fate, String detail) {
        if (tracer != null) {
            var message = new Publication();
            for (int at = run.from(); at < run.to(); ) {
                at = message.read(run.data(), at);
                trace(message, clientId, fate, detail);
            }
        }
    }

    void trace(Publication message, String clientId, Fate fate, String detail) {
        if (tracer != null) {
            tracer.note(message, OwnIds.shown(clientId), fate, () -> detail);
        }
    }

    void discard(String clientId, Discard cause, long count) {
        if (count > 0) {
            budget.spend(CommitBudget.APPEND_BYTES);
            emit(new Effect.Discarded(clientId, cause, count));
        }
    }
}
