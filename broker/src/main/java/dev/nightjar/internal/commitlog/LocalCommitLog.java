package dev.nightjar.internal.commitlog;

import dev.nightjar.admin.Metric;
import dev.nightjar.internal.state.Command;
import dev.nightjar.internal.state.StateView;
import dev.nightjar.internal.store.StoreException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The commit log of a single node: one thread, which takes as a batch whatever arrived during the last commit. */
public final class LocalCommitLog implements CommitLog {
    private static final Logger LOG = LoggerFactory.getLogger(LocalCommitLog.class);

    /**
     * From this size on, a batch is applied while the disk syncs the previous one, and takes only half of what waits. That
     * keeps the disk, this thread and the event loops all busy. Smaller batches gain more from sharing a sync.
     */
    private static final long LARGE_BATCH_BYTES = 1 << 20;

    private record Submission(
            List<Command> commands, long bytes, @Nullable Runnable afterwards) {}

    private final ConcurrentLinkedQueue<Submission> submissions = new ConcurrentLinkedQueue<>();
    private final AtomicLong waitingBytes = new AtomicLong();
    private final Committer committer;
    private final CommitTimes times = new CommitTimes();
    private final Thread thread;
    private volatile boolean closing;
    private volatile boolean awaitsSync;

    public LocalCommitLog(Committer committer, ThreadFactory threads) {
        this.committer = committer;
        thread = threads.newThread(this::run);
        thread.start();
    }

    @Override
    public void submit(List<Command> commands, long bytes) {
        add(new Submission(commands, bytes, null));
    }

    @Override
    public void configure(Command.ConfigureSessions sessions) {
        committer.setSessions(sessions);
        submit(List.of(sessions), 0);
    }

    private void add(Submission submission) {
        submissions.add(submission);
        if (waitingBytes.addAndGet(submission.bytes) >= LARGE_BATCH_BYTES || !awaitsSync) {
            LockSupport.unpark(thread);
        }
    }

    @Override
    public <T> CompletableFuture<T> inspect(Function<StateView, T> question) {
        return closing
                ? CompletableFuture.failedFuture(CommitLog.unavailable())
                : CompletableFuture.supplyAsync(
                        () -> question.apply(committer.view()), task -> add(new Submission(List.of(), 0, task)));
    }

    @Override
    public boolean isReady() {
        return !closing && committer.isReady();
    }

    @Override
    public Map<Metric, Long> metrics() {
        return times.metrics();
    }

    private void run() {
        try {
            while (!closing || !submissions.isEmpty()) {
                try {
                    runOnce();
                } catch (RuntimeException | Error e) {
                    // Without this thread, every client would wait for ever.
                    committer.fail(e.toString(), e);
                }
            }
            committer.close();
        } catch (StoreException e) {
            LOG.error("The store was not closed cleanly: {}", e.toString());
        } finally {
            closing = true;
        }
    }

    private void runOnce() {
        committer.releaseSynced();
        CompletableFuture<Void> sync = committer.oldestSync();
        awaitsSync = sync != null;
        if (sync == null
                ? !submissions.isEmpty() || committer.millisUntilDue() <= 0
                : committer.pendingBatches() == 1 && waitingBytes.get() >= LARGE_BATCH_BYTES) {
            commitNext();
        } else if (sync == null) {
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(closing ? 0 : committer.millisUntilDue()));
        } else {
            awaitOrWake(sync);
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The committer checks the sync's result.
    private void awaitOrWake(CompletableFuture<Void> sync) {
        sync.whenComplete((done, failure) -> LockSupport.unpark(thread));
        LockSupport.park();
    }

    private void commitNext() {
        var commands = new ArrayList<Command>();
        var afterwards = new ArrayList<Runnable>();
        long bytes = 0;
        long maxBytes = Math.max(LARGE_BATCH_BYTES, waitingBytes.get() / 2);
        for (Submission next; bytes < maxBytes && (next = submissions.poll()) != null; ) {
            commands.addAll(next.commands);
            bytes += next.bytes;
            if (next.afterwards != null) {
                afterwards.add(next.afterwards);
            }
        }
        waitingBytes.addAndGet(-bytes);
        long startedAtNanos = System.nanoTime();
        committer.commit(commands, bytes);
        if (!commands.isEmpty()) {
            committer.afterSyncs(() -> times.finished(startedAtNanos));
        }
        if (!afterwards.isEmpty()) {
            committer.releaseAll(); // A reader must not see what a crash could still undo.
            afterwards.forEach(Runnable::run);
        }
    }

    @Override
    public void close() {
        closing = true;
        submit(List.of(), 0);
        try {
            thread.join();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
