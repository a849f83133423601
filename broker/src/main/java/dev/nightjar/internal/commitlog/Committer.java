package dev.nightjar.internal.commitlog;

import dev.nightjar.internal.state.Command;
import dev.nightjar.internal.state.Effect;
import dev.nightjar.internal.state.Outcome;
import dev.nightjar.internal.state.StateMachine;
import dev.nightjar.internal.state.StateView;
import dev.nightjar.internal.state.StoredClock;
import dev.nightjar.internal.store.Store;
import dev.nightjar.internal.store.StoreException;
import dev.nightjar.internal.time.BrokerTime;
import dev.nightjar.internal.time.Clock;
import java.util.ArrayDeque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps acknowledgements true: applies a batch, writes it, syncs if required, and only then releases its effects. */
public final class Committer {
    /** How long a write that nobody waits for may stay unsynced. */
    public static final long LAZY_SYNC_MILLIS = 1000;

    private static final Logger LOG = LoggerFactory.getLogger(Committer.class);
    private static final long RETRY_MILLIS = 1000;
    private static final long NOT_DUE = Long.MAX_VALUE;

    private final Store store;
    private final CommitLog.Config config;
    private final Clock clock;
    private final CommitLog.Listener listener;
    private final long clockOffsetMillis;
    private volatile @Nullable StateMachine machine;
    private volatile Command.ConfigureSessions sessions;
    /** When to sync or, after a failure, to load the state again. */
    private long dueAtMillis = NOT_DUE;

    /** A batch that has been applied, and whose effects wait for its sync and for the batches before it. */
    private record Applied(List<Effect> effects, long bytes, CompletableFuture<Void> synced) {}

    private final ArrayDeque<Applied> pending = new ArrayDeque<>();

    /** The bytes of the batches that have been taken and not released. */
    private long heldBytes;

    /** Loads the state and commits the consequences of the restart. Throws if the store cannot be used. */
    public Committer(Store store, CommitLog.Config config, CommitLog.Listener listener) {
        this.config = config;
        sessions = config.sessions();
        this.store = store;
        clock = config.clock();
        this.listener = listener;
        clockOffsetMillis = StoredClock.resume(store, clock.wallMillis()) - clock.steadyMillis();
        listener.clockSet(clockOffsetMillis);
        load();
    }

    public BrokerTime now() {
        return new BrokerTime(clock.steadyMillis() + clockOffsetMillis, clock.wallMillis());
    }

    /** Sets the bridges and feeds for the next time that the state is loaded. */
    void setSessions(Command.ConfigureSessions configured) {
        sessions = configured;
    }

    private void load() {
        var loaded = new StateMachine(store, config.limits(), now());
        // The previous process may not have synced what was just read.
        dueAtMillis = clock.steadyMillis();
        apply(loaded, List.of(sessions, new Command.Tick()), 0);
        release(true);
        machine = loaded;
    }

    /**
     * Commits a batch, which may be empty when {@link #millisUntilDue()} has passed. If the store syncs it in the background,
     * {@link #releaseSynced()} must be called once {@link #oldestSync()} is done.
     */
    public void commit(List<Command> commands, long bytes) {
        heldBytes += bytes;
        guarded(() -> {
            if (machine != null) {
                apply(machine, commands, bytes);
                release(false);
                return;
            }
            refuseAll(); // The failure has ended the connections that sent these commands.
            if (millisUntilDue() <= 0) {
                store.reopen();
                load();
                LOG.info("The store works again");
            }
        });
    }

    private void apply(StateMachine target, List<Command> commands, long bytes) {
        Outcome outcome = target.apply(commands, now(), store.usage());
        if (outcome.wrote()) {
            dueAtMillis = Math.min(dueAtMillis, clock.steadyMillis() + LAZY_SYNC_MILLIS);
        }
        boolean syncs = dueAtMillis != NOT_DUE && (outcome.needsSync() || millisUntilDue() <= 0);
        dueAtMillis = syncs ? NOT_DUE : dueAtMillis;
        pending.add(new Applied(
                outcome.effects(), bytes, syncs ? store.beginSync() : CompletableFuture.completedFuture(null)));
    }

    /** Returns the sync that effects are waiting for, or null. */
    public @Nullable CompletableFuture<Void> oldestSync() {
        return pending.isEmpty() ? null : pending.element().synced;
    }

    /** Runs a task once the syncs so far are done, on whichever thread finishes them. */
    @SuppressWarnings("FutureReturnValueIgnored") // A failed sync is reported when its batch is released.
    void afterSyncs(Runnable task) {
        CompletableFuture.allOf(pending.stream().map(Applied::synced).toArray(CompletableFuture<?>[]::new))
                .thenRun(task);
    }

    int pendingBatches() {
        return pending.size();
    }

    public void releaseSynced() {
        guarded(() -> release(false));
    }

    void releaseAll() {
        guarded(() -> release(true));
    }

    private void release(boolean waits) {
        while (!pending.isEmpty() && (waits || pending.element().synced.isDone())) {
            Applied oldest = pending.remove();
            try {
                oldest.synced.join();
            } catch (CompletionException e) {
                throw e.getCause() instanceof StoreException cause ? cause : e;
            }
            heldBytes -= oldest.bytes;
            listener.committed(oldest.effects, oldest.bytes);
        }
    }

    private void guarded(Runnable action) {
        try {
            action.run();
        } catch (StoreException e) {
            fail(e.getMessage(), null);
        } catch (RuntimeException | Error e) {
            fail(e.toString(), e);
        }
    }

    private void refuseAll() {
        pending.clear();
        listener.committed(List.of(new Effect.CommitFailed()), heldBytes);
        heldBytes = 0;
    }

    void fail(@Nullable String cause, @Nullable Throwable bug) {
        if (machine != null) {
            LOG.error(
                    "Nothing can be committed, so clients are disconnected until the store works again: {}",
                    cause,
                    bug);
        }
        dueAtMillis = clock.steadyMillis() + (machine != null ? 0 : RETRY_MILLIS);
        machine = null;
        refuseAll();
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
            releaseAll();
            if (machine != null) {
                store.sync();
            }
        }
    }
}
