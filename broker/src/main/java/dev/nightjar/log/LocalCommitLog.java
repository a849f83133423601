package dev.nightjar.log;

import dev.nightjar.admin.Metric;
import dev.nightjar.state.Command;
import dev.nightjar.state.StateView;
import dev.nightjar.store.StoreException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The commit log of a single node: one thread, which takes as a batch whatever arrived during the last commit. */
public final class LocalCommitLog implements CommitLog {
    private static final Logger LOG = LoggerFactory.getLogger(LocalCommitLog.class);

    private record Submission(
            List<Command> commands, long bytes, @Nullable Runnable afterwards) {}

    private final BlockingQueue<Submission> submissions = new LinkedBlockingQueue<>();
    private final Committer committer;
    private final CommitTimes times = new CommitTimes();
    private final Thread thread;
    private volatile boolean closing;

    public LocalCommitLog(Committer committer, ThreadFactory threads) {
        this.committer = committer;
        thread = threads.newThread(this::run);
        thread.start();
    }

    @Override
    public void submit(List<Command> commands, long bytes) {
        submissions.add(new Submission(commands, bytes, null));
    }

    @Override
    public <T> CompletableFuture<T> inspect(Function<StateView, T> question) {
        return closing
                ? CompletableFuture.failedFuture(CommitLog.unavailable())
                : CompletableFuture.supplyAsync(
                        () -> question.apply(committer.view()),
                        task -> submissions.add(new Submission(List.of(), 0, task)));
    }

    @Override
    public boolean isReady() {
        return !closing && committer.isReady();
    }

    @Override
    public Map<Metric, Long> figures() {
        return times.figures();
    }

    private void run() {
        try {
            while (!closing || !submissions.isEmpty()) {
                commitNext();
            }
            committer.close();
        } catch (InterruptedException | StoreException e) {
            LOG.error("The store was not closed cleanly: {}", e.toString());
        } finally {
            closing = true;
        }
    }

    private void commitNext() throws InterruptedException {
        var commands = new ArrayList<Command>();
        var afterwards = new ArrayList<Runnable>();
        long bytes = 0;
        Submission next = submissions.poll(committer.millisUntilDue(), TimeUnit.MILLISECONDS);
        for (; next != null; next = submissions.poll()) {
            commands.addAll(next.commands);
            bytes += next.bytes;
            if (next.afterwards != null) {
                afterwards.add(next.afterwards);
            }
        }
        long startedAtNanos = System.nanoTime();
        committer.commit(commands, bytes);
        if (!commands.isEmpty()) {
            times.finished(startedAtNanos);
        }
        afterwards.forEach(Runnable::run);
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
