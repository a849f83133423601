package dev.nightjar.storage.internal;

import dev.nightjar.internal.store.Changes;
import dev.nightjar.internal.store.StoreException;
import dev.nightjar.internal.time.Clock;
import dev.nightjar.storage.internal.journal.Journal;
import dev.nightjar.storage.internal.journal.JournalReader;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A write goes to the journal and the cache at once, and to the tables at a later checkpoint, which frees the journal up
 * to there. A cluster's node has no journal, since the Raft log serves as one.
 */
final class WritePath {
    private static final Logger LOG = LoggerFactory.getLogger(WritePath.class);
    /** With less journal than this, or within the pause, a checkpoint is made only if a limit demands it. */
    private static final long WORTHWHILE_JOURNAL_BYTES = 4 << 20;

    private static final long PAUSE_MILLIS = 1000;

    /** The sizes at which a checkpoint is due. Writers wait for it only at one and a half times either. */
    record Limits(long cacheBytes, long journalBytes) {}

    /** A task that waits for the tables to hold exactly the writes up to a sequence number. */
    private record PendingCopy(
            List<WriteBackCache.Dirty> picked, long sequence, Runnable task, CompletableFuture<Void> done) {}

    private final WriteBackCache cache;
    private final Tables tables;
    private final @Nullable Journal journal;
    private final Limits limits;
    private final Clock clock;
    private final Executor background;
    private final Runnable afterGrowth;
    private final AtomicBoolean checkpointRequested = new AtomicBoolean();
    private final AtomicLong garbageBytes = new AtomicLong();

    /** Held throughout a checkpoint. It is taken before this object's monitor, which guards the journal and the sequence. */
    private final Object checkpointing = new Object();

    private CheckpointMark mark = new CheckpointMark(0, 0, 0);
    private final ArrayDeque<PendingCopy> pendingCopies = new ArrayDeque<>();
    private long sequence;
    private volatile long checkpointAtMillis;
    private boolean isUnflushed;

    WritePath(
            Tables tables,
            @Nullable Journal journal,
            Limits limits,
            Clock clock,
            Executor background,
            Runnable afterGrowth) {
        this.tables = tables;
        this.journal = journal;
        this.limits = limits;
        this.clock = clock;
        this.background = background;
        this.afterGrowth = afterGrowth;
        cache = new WriteBackCache(tables);
    }

    /** Prepares the tables while nothing else uses them, and returns the records that they lack. */
    interface Opening {
        Replay open() throws IOException;
    }

    /** Passes on the records that the tables lack. */
    interface Replay {
        Replay NOTHING = visitor -> {};

        void into(JournalReader.Visitor visitor) throws IOException;
    }

    /** Forgets the cache, brings the tables up to date, and starts an empty journal. */
    void recover(Opening opening) throws IOException {
        synchronized (checkpointing) {
            synchronized (this) {
                cache.clear();
                closeJournal();
                Replay replay = opening.open();
                mark = CheckpointMark.of(tables);
                sequence = mark.replayAfter();
                garbageBytes.set(mark.garbageBytes());
                replay.into((number, changes, freedBytes) -> {
                    add(changes, freedBytes);
                    if (isCacheFull()) {
                        writeBack(cache.pick(sequence), sequence, sequence);
                    }
                });
                if (sequence > mark.replayAfter()) {
                    writeBack(cache.pick(sequence), sequence, sequence);
                }
                flush();
                if (journal != null) {
                    journal.start(sequence + 1);
                }
            }
        }
    }

    void write(Changes changes, long freedBytes) throws IOException {
        if (isOverLimits()) {
            synchronized (checkpointing) {
                if (isOverLimits()) {
                    checkpointIfDue();
                }
            }
        }
        synchronized (this) {
            if (journal != null) {
                journal.append(changes, freedBytes);
            }
            try {
                add(changes, freedBytes);
            } catch (RuntimeException | Error e) {
                closeJournal(); // No checkpoint may follow, since the cache has only a part of the record.
                throw e;
            }
            if ((isCacheFull() || dueSequence() > 0) && checkpointRequested.compareAndSet(false, true)) {
                background.execute(this::checkpointInBackground);
            }
        }
    }

    private void closeJournal() throws IOException {
        if (journal != null) {
            journal.close();
        }
    }

    private void add(Changes changes, long freedBytes) {
        // Any write may overwrite a key, so each counts as a little garbage.
        garbageBytes.addAndGet(Math.max(0, freedBytes - cache.add(changes, ++sequence)) + 1);
    }

    synchronized void sync() throws IOException {
        if (journal != null) {
            journal.sync();
        }
    }

    synchronized CompletableFuture<Void> beginSync() throws IOException {
        return journal == null ? CompletableFuture.completedFuture(null) : journal.beginSync();
    }

    private synchronized boolean isOverLimits() {
        return cache.heapBytes() >= limits.cacheBytes * 3 / 2
                || (journal != null && (journal.bytes() >= limits.journalBytes * 3 / 2 || journal.isOutOfSegments()));
    }

    private boolean isCacheFull() {
        return cache.heapBytes() >= limits.cacheBytes;
    }

    /** Returns the record that a checkpoint should reach now, or 0 if none is due. */
    private synchronized long dueSequence() {
        if (journal != null && journal.isOutOfSegments()) {
            return sequence;
        }
        long bytes = journal == null ? 0 : journal.bytes();
        boolean cheap = bytes >= Math.max(WORTHWHILE_JOURNAL_BYTES, 16 * cache.heapBytes())
                && clock.steadyMillis() - checkpointAtMillis >= PAUSE_MILLIS;
        if (journal == null || (bytes < limits.journalBytes && !cheap)) {
            return 0;
        }
        // The newer half stays in the journal, since most of what it added will soon be deleted.
        long older = journal.sequenceLeaving(Math.min(bytes, limits.journalBytes) / 2);
        return older >= journal.sequenceLeaving(Long.MAX_VALUE) + 1 ? older : 0;
    }

    /** A store that is really broken fails a write as well, which is where that is reported. */
    private void checkpointInBackground() {
        try {
            checkpointIfDue();
        } catch (IOException | StoreException e) {
            LOG.debug("A checkpoint failed, and will be tried again", e);
        } finally {
            checkpointRequested.set(false);
        }
    }

    private void checkpointIfDue() throws IOException {
        synchronized (checkpointing) {
            if (isCacheFull()) {
                writeBackUpTo(Long.MAX_VALUE); // The tables flush by themselves when their own buffer is full.
            }
            long due = dueSequence();
            if (due > 0) {
                checkpoint(due);
            }
        }
    }

    /** Puts everything written so far into the tables, and runs a task while they hold exactly that. */
    void withCompleteTables(Runnable task) throws IOException {
        synchronized (checkpointing) {
            checkpoint(Long.MAX_VALUE);
            task.run();
        }
    }

    /** Like {@link #withCompleteTables}, but in the background, while writes go on. It needs a store without a journal. */
    synchronized CompletableFuture<Void> withTablesAsOfNow(Runnable task) {
        var copy = new PendingCopy(cache.pick(sequence), sequence, task, new CompletableFuture<>());
        pendingCopies.add(copy);
        background.execute(() -> {
            synchronized (checkpointing) {
                finishPendingCopies();
            }
        });
        return copy.done;
    }

    private void finishPendingCopies() {
        for (PendingCopy copy; (copy = takePendingCopy()) != null; ) {
            try {
                writeBack(copy.picked, copy.sequence, copy.sequence);
                flush();
                copy.task.run();
                copy.done.complete(null);
            } catch (RuntimeException | Error e) {
                copy.done.completeExceptionally(e);
            }
        }
    }

    private synchronized @Nullable PendingCopy takePendingCopy() {
        return pendingCopies.poll();
    }

    /** Puts everything into the tables and, unless more was written meanwhile, gives the journal's space back. */
    void shrink() throws IOException {
        synchronized (checkpointing) {
            checkpoint(Long.MAX_VALUE);
            synchronized (this) {
                if (journal != null && sequence == mark.replayAfter()) {
                    journal.start(sequence + 1);
                }
            }
        }
    }

    private void checkpoint(long wanted) throws IOException {
        writeBackUpTo(wanted);
        flush();
        synchronized (this) {
            if (journal != null) {
                journal.release(mark.replayAfter());
            }
        }
        checkpointAtMillis = clock.steadyMillis();
    }

    private void flush() {
        if (isUnflushed) {
            tables.flush();
            isUnflushed = false;
            afterGrowth.run();
        }
    }

    private void writeBackUpTo(long wanted) throws IOException {
        List<WriteBackCache.Dirty> picked = null;
        long needed = 0;
        while (picked == null) {
            finishPendingCopies(); // Later writes must not reach the tables before those are made.
            synchronized (this) {
                sync(); // The tables must never be ahead of the journal.
                needed = sequence;
                picked = pendingCopies.isEmpty() ? cache.pick(wanted) : null;
            }
        }
        long reached = Math.min(wanted, needed);
        if (reached > mark.replayAfter()) {
            writeBack(picked, reached, needed);
        }
    }

    private void writeBack(List<WriteBackCache.Dirty> picked, long reached, long needed) {
        var whole = new CheckpointMark(reached, Math.max(needed, mark.replayAtLeastTo()), garbageBytes.get());
        isUnflushed = true;
        // The tables may flush by themselves at any row, and then already depend on the later records.
        new CheckpointMark(mark.replayAfter(), whole.replayAtLeastTo(), mark.garbageBytes()).writeTo(tables);
        cache.writeBack(picked);
        whole.writeTo(tables);
        mark = whole;
        afterGrowth.run();
    }

    WriteBackCache cache() {
        return cache;
    }

    /** Returns the size of the journal's files. Any thread may call this. */
    long journalBytes() {
        return journal == null ? 0 : journal.fileBytes();
    }

    /** Returns roughly how much is on its way to the tables. Any thread may call this. */
    long pendingBytes() {
        return cache.heapBytes();
    }

    /** Returns the estimate of what has been deleted from the tables and not compacted away. */
    long garbageBytes() {
        return garbageBytes.get();
    }

    void compacted(long freedBytes) {
        garbageBytes.addAndGet(-freedBytes);
    }
}
