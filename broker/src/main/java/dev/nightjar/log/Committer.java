package dev.nightjar.log;
import dev.nightjar.io.Moment;
import dev.nightjar.state.StoredClock;

import dev.nightjar.state.Command;
import dev.nightjar.state.Effect;
import dev.nightjar.state.Outcome;
import dev.nightjar.state.StateMachine;
import dev.nightjar.state.StateView;
import dev.nightjar.store.Store;
import dev.nightjar.store.StoreException;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Decides in one place what an acknowledgement promises: apply, write, sync if required, and only then release. */
public final class Committer {
    /** How long a write that nobody waits for may stay unsynced. */
    public static final long LAZY_SYNC_MILLIS = 1000;

    private static final Logger LOG = LoggerFactory.getLogger(Committer.class);
    private static final long RETRY_MILLIS = 1000;
    private static final long NOT_DUE = Long.MAX_VALUE;

    private final Store store;
    private final CommitLog.Plan plan;
    private final Clock clock;
    private final CommitLog.Listener listener;
    private final long clockOffsetMillis;
 private volatile @Nullable StateMachine machine;
    /** When to sync or, after a failure, to load the state again. */
    private long dueAtMillis = NOT_DUE;

    /** Loads the state and commits what the restart brought about. Throws if the store cannot be used. */
    public Committer(Store store, CommitLog.Plan plan, CommitLog.Listener listener) {
        this.plan = plan;
        this.store = store;
        clock = plan.clock();
        this.listener = listener;
        clockOffsetMillis = StoredClock.resume(store, clock.wallMillis()) - clock.steadyMillis();
        listener.clockSet(clockOffsetMillis);
        load();
    }

    public Moment now() {
        return new Moment(clock.steadyMillis() + clockOffsetMillis, clock.wallMillis());
    }

    private void load() {
        var loaded = new StateMachine(store, plan.bounds(), now());
        // What was read may not have been synced before the last run ended.
        dueAtMillis = clock.steadyMillis();
        listener.committed(apply(loaded, List.of(plan.standing(), new Command.Tick())), 0);
        machine = loaded;
    }

    /** Commits a batch, which may be empty when {@link #millisUntilDue()} has passed. */
    public void commit(List<Command> commands, long bytes) {
        List<Effect> effects = List.of(new Effect.Failed());
        try {
            if (machine != null) {
                effects = apply(machine, commands);
            } else if (millisUntilDue() <= 0) {
                // These commands come from connections that the failure ends.
                listener.committed(effects, 0);
                effects = List.of();
                store.reopen();
                load();
                LOG.info("The store works again");
            }
        } catch (StoreException e) {
            fail(e.getMessage(), null);
        } catch (RuntimeException | OutOfMemoryError e) {
            fail(e.toString(), e);
        }
        listener.committed(effects, bytes);
    }

    private List<Effect> apply(StateMachine target, List<Command> commands) {
        Outcome outcome = target.apply(commands, now(), store.room());
        if (outcome.wrote()) {
            dueAtMillis = Math.min(dueAtMillis, clock.steadyMillis() + LAZY_SYNC_MILLIS);
        }
        if (dueAtMillis != NOT_DUE && (outcome.needsSync() || millisUntilDue() <= 0)) {
            store.sync();
            dueAtMillis = NOT_DUE;
        }
        return outcome.effects();
    }

    private void fail(@Nullable String cause, @Nullable Throwable bug) {
        if (machine != null) {
            LOG.error(
                    "Nothing can be committed, so clients are disconnected until the store works again: {}",
                    cause,
                    bug);
        }
        dueAtMillis = clock.steadyMillis() + (machine != null ? 0 : RETRY_MILLIS);
        machine = null;
    }

    public boolean isReady() {
        return machine != null;
    }

    public StateView view() {
        StateMachine current = machine;
        if (current == null) {
            throw CommitLog.unavailable();
        }
        return current.view(connection -> CommitLog.SOLE_NODE);
    }

    /** Returns how long the committer can wait for commands before it has work of its own. */
    public long millisUntilDue() {
        return dueAtMillis == NOT_DUE ? NOT_DUE : dueAtMillis - clock.steadyMillis();
    }

    public void close() {
        try (store) {
            if (machine != null) {
                store.sync();
            }
        }
    }
}
