package dev.nightjar.internal.session;

import dev.nightjar.internal.commitlog.CommitLog;
import dev.nightjar.internal.loop.LoopGroup;
import dev.nightjar.internal.registry.RegistryMirror;
import dev.nightjar.internal.registry.Table;
import dev.nightjar.internal.state.Effect;
import dev.nightjar.internal.time.Clock;
import dev.nightjar.util.BoundedMap;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.LongConsumer;
import java.util.function.Supplier;

/**
 * Puts each revision of the registry into effect on this node, and then confirms that through the commit log. So the node
 * on which an administrator made a change can wait until it holds on all nodes.
 */
public final class RegistryPropagation {
    /** A node that neither confirms nor falls silent does not hold up an administrator for longer. */
    private static final Duration LONGEST_WAIT = Duration.ofSeconds(10);

    private static final long SILENCE_CHECK_MILLIS = 100;

    private final RegistryMirror mirror;
    private final LoopGroup loops;
    private final LongConsumer confirm;
    private final Map<Integer, Long> confirmedByNodeEpoch = BoundedMap.lru(1000);
    private volatile Supplier<CompletableFuture<Void>> definitionListener =
            () -> CompletableFuture.completedFuture(null);

    // The log reports one commit at a time.
    private CompletableFuture<Void> inEffect = CompletableFuture.completedFuture(null);
    private boolean definitionsChanged;
    private boolean mustConfirm;

    RegistryPropagation(RegistryMirror mirror, LoopGroup loops, LongConsumer confirm) {
        this.mirror = mirror;
        this.loops = loops;
        this.confirm = confirm;
    }

    public RegistryMirror mirror() {
        return mirror;
    }

    /** Sets what starts and stops bridges and feeds when their definitions change. It must not block. */
    public void setDefinitionListener(Supplier<CompletableFuture<Void>> listener) {
        definitionListener = listener;
    }

    /** Takes a change before the event loops do. A node that is only catching up with its cluster confirms nothing. */
    void onChanged(Effect.RegistryChanged change, boolean isReady) {
        mirror.apply(change.revision(), change.changes(), change.complete());
        definitionsChanged |= change.touches(Table.DEFINITIONS);
        mustConfirm |= isReady && !change.complete();
    }

    void onJoinedCluster() {
        mustConfirm |= mirror.revision() > 0;
    }

    /** Must be called once a commit's effects have been posted to the event loops. */
    void afterCommit() {
        if (definitionsChanged) {
            inEffect = inEffect.thenCompose(_ -> definitionListener.get()).exceptionally(_ -> null);
        }
        if (mustConfirm) {
            long revision = mirror.revision();
            inEffect = inEffect.runAfterBoth(loops.caughtUp(), () -> confirm.accept(revision));
        }
        definitionsChanged = false;
        mustConfirm = false;
    }

    synchronized void onConfirmed(Effect.RegistryConfirmed confirmed) {
        confirmedByNodeEpoch.merge(confirmed.nodeEpoch(), confirmed.revision(), Math::max);
        notifyAll();
    }

    /** Waits for every node that answers to put the latest revision into effect, and tells whether all did. Call it after a change. */
    public boolean awaitAllNodes(CommitLog log, Clock clock) throws InterruptedException {
        long revision = mirror.revision();
        long deadlineMillis = clock.steadyMillis() + LONGEST_WAIT.toMillis();
        boolean confirmed = false;
        while (!confirmed && log.isReady() && clock.steadyMillis() < deadlineMillis) {
            confirmed = awaitBriefly(log.responsiveNodeEpochs(), revision);
        }
        return confirmed;
    }

    @SuppressWarnings("WaitNotInLoop") // The caller has the loop, since it must ask the log without this monitor.
    private synchronized boolean awaitBriefly(Set<Integer> nodeEpochs, long revision) throws InterruptedException {
        BooleanSupplier done =
                () -> nodeEpochs.stream().allMatch(epoch -> confirmedByNodeEpoch.getOrDefault(epoch, 0L) >= revision);
        if (!done.getAsBoolean()) {
            wait(SILENCE_CHECK_MILLIS);
        }
        return done.getAsBoolean();
    }
}
