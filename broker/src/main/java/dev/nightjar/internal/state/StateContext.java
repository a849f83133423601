package dev.nightjar.internal.state;

import dev.nightjar.admin.Fate;
import dev.nightjar.api.Discard;
import dev.nightjar.internal.observe.Observer;
import dev.nightjar.internal.origin.OwnIds;
import dev.nightjar.internal.queue.MessageRange;
import dev.nightjar.internal.queue.QueueStore;
import dev.nightjar.internal.store.CommitBudget;
import dev.nightjar.internal.store.MemoryStore;
import dev.nightjar.internal.store.Pressure;
import dev.nightjar.internal.store.Room;
import dev.nightjar.internal.store.Store;
import dev.nightjar.internal.store.Transaction;
import dev.nightjar.internal.time.BrokerTime;
import dev.nightjar.mqtt.codec.MessageView;
import dev.nightjar.mqtt.topic.SubscriptionIndex;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/** The batch being applied: its time, the stores that it changes and the effects that it has. */
final class StateContext {

    private static final int TRACE_READS_BYTES = 4 << 20;

    /** Whether this is one of a cluster's replicas, which store all sessions so that a snapshot holds them. */
    final boolean replica;

    StateLimits limits;
    final CommitBudget budget = new CommitBudget();
    final Transaction transaction;
    final SubscriptionIndex<QueueOwner> index = new SubscriptionIndex<>();
    final QueueStore storedQueues;
    final QueueStore transientQueues;
    private final Store transientStore;
    private final Transaction transientTransaction;

    final SessionCounters census = new SessionCounters();
    final Set<Group> laggingGroups = new LinkedHashSet<>();

    /** The feeds that ask for {@link ClientEvents}. */
    final Set<SessionState> eventFeeds = new TreeSet<>(Comparator.comparing(SessionState::name));

    /** The broker's own time, for deadlines. */
    long nowMillis;

    /** The time of day, for what is shown to people. */
    long wallMillis;

    Observer observer = Observer.NONE;

    /** What traces may still read from the store in this batch. */
    int traceReadsLeftBytes;

    private List<Effect> effects = new ArrayList<>();
    private boolean needsSync;

    StateContext(Store store, StateLimits limits, boolean replica) {
        this.replica = replica;
        this.limits = limits;
        transaction = new Transaction(store, budget);
        storedQueues = new QueueStore(transaction);
        transientStore = new MemoryStore(limits.transientBytes());
        transientTransaction = new Transaction(transientStore, budget);
        transientQueues = new QueueStore(transientTransaction);
    }

    void setTime(BrokerTime now) {
        nowMillis = now.millis();
        wallMillis = now.wallMillis();
    }

    void begin(BrokerTime now, Room room) {
        setTime(now);
        budget.renew(limits.commits().allowanceBytes());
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

    void deliver(PublishBatch batch, int from, int to) {
        int last = effects.size() - 1;
        if (last >= 0
                && effects.get(last) instanceof Effect.Deliver before
                && before.batch().records() == batch.records()
                && before.to() == from) {
            effects.set(last, new Effect.Deliver(batch, before.from(), to));
        } else {
            effects.add(new Effect.Deliver(batch, from, to));
        }
    }

    void trace(MessageRange range, String clientId, Fate fate, String detail) {
        if (observer.wantsSteps()) {
            var message = new MessageView();
            for (int at = range.from(); at < range.to(); ) {
                at = message.read(range.data(), at);
                trace(message, clientId, fate, detail);
            }
        }
    }

    void trace(MessageView message, String clientId, Fate fate, String detail) {
        if (observer.wantsSteps()) {
            observer.onStep(message, OwnIds.shown(clientId), fate, () -> detail);
        }
    }

    void discard(String clientId, Discard cause, long count) {
        if (count > 0) {
            budget.spend(CommitBudget.APPEND_BYTES);
            emit(new Effect.Discarded(clientId, cause, count));
        }
    }
}
