package dev.nightjar.cluster.internal.raft;

import static java.util.Objects.requireNonNull;

import dev.nightjar.api.NightjarException;
import dev.nightjar.cluster.internal.replica.NodeReport;
import dev.nightjar.cluster.internal.replica.PendingEntry;
import dev.nightjar.cluster.internal.replica.ReplicatedCommitLog;
import dev.nightjar.cluster.internal.replica.ShortOfHeapException;
import dev.nightjar.cluster.internal.replica.StandaloneImport;
import dev.nightjar.internal.commitlog.CommitLog;
import dev.nightjar.internal.store.StoreException;
import dev.nightjar.internal.time.Clock;
import dev.nightjar.storage.internal.ReplicaDirectory;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.ratis.protocol.RaftPeer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One node of a cluster. One thread sends the entries of its {@link ReplicatedCommitLog}. Another looks after its {@link
 * LocalServer}, and stops that while the node is short of disk or heap, so that the others go on without it.
 */
public final class RaftNode implements ReplicatedCommitLog.Driver, RaftStateMachine.Listener {
    private static final Logger LOG = LoggerFactory.getLogger(RaftNode.class);
    private static final long ROUND_MILLIS = 50;
    private static final long REVIEW_MILLIS = 500;
    private static final long SETTLING_MILLIS = 5000;
    private static final long LEAVING_MILLIS = 3000;
    private static final int IMPORT_PAGE_BYTES = 1 << 20;

    /**
     * What a node is started with.
     *
     * @param bind the address to listen on
     * @param snapshotBytes how many bytes of log trigger a snapshot
     * @param onFailure is called once if the node stops for good
     */
    public record Options(
            RaftPeer self,
            InetSocketAddress bind,
            Network network,
            long snapshotBytes,
            Consumer<NightjarException> onFailure) {}

    private final Options options;
    private final ReplicaDirectory directory;
    private final LogSpace space;
    private final ReplicatedCommitLog log;
    private final NodeParts parts;
    private final Thread sending;
    private final Thread supervising;

    /** The first failure of the present server. */
    private final AtomicReference<@Nullable Throwable> failure = new AtomicReference<>();

    private volatile @Nullable LocalServer server;
    private volatile @Nullable Absence absence;
    private volatile Collection<RaftPeer> lastMembers;
    private volatile List<String> warnings = List.of();
    private volatile boolean closing;
    private volatile boolean importRefused;
    private int absences;
    private long settledAtMillis = Clock.SYSTEM.steadyMillis();
    private long reviewAtMillis = Clock.SYSTEM.steadyMillis();

    public RaftNode(
            Options options,
            ReplicaDirectory directory,
            CommitLog.Config config,
            ThreadFactory threads,
            CommitLog.Listener listener)
            throws IOException {
        this.options = options;
        this.directory = directory;
        sending = threads.newThread(this::send);
        supervising = threads.newThread(this::supervise);
        space = new LogSpace(directory, options.snapshotBytes, () -> LockSupport.unpark(supervising));
        log = new ReplicatedCommitLog(
                options.self.getId().toString(), directory.store(), config, standaloneData(), listener, this);
        var files = new NodeFiles(directory.clusterDirectory());
        parts = new NodeParts(
                options.self,
                options.bind,
                options.network,
                directory,
                files,
                space,
                log,
                new ApplyThrottle(listener),
                threads);
        lastMembers = options.network.peers();
        directory.allowBackupsWhile(log::hasCaughtUp);
        if (space.hasRoomFor(0)) {
            startServer();
        } else {
            stepOut(Absence.forDisk(parts));
        }
        sending.start();
        supervising.start();
    }

    private @Nullable StandaloneImport standaloneData() throws IOException {
        Optional<Path> path = directory.standaloneData();
        if (path.isEmpty()) {
            return null;
        }
        return new StandaloneImport(
                Files.getLastModifiedTime(path.get().resolve("CURRENT")).to(TimeUnit.NANOSECONDS),
                from -> directory.readStandaloneData(from, IMPORT_PAGE_BYTES),
                () -> LOG.info(
                        "The cluster now has this node's earlier data, so {} can be deleted",
                        directory.retireStandaloneData()),
                () -> importRefused = true);
    }

    private void startServer() throws IOException {
        failure.set(null);
        space.reset();
        absence = null;
        var started = new LocalServer(parts, this);
        server = started;
        try {
            started.start();
        } catch (IOException | RuntimeException e) {
            stopServer();
            stepOut(absenceFor(Objects.requireNonNullElse(failure.get(), e)).orElseThrow(() -> asIoException(e)));
        }
    }

    private static IOException asIoException(Exception e) {
        return e instanceof IOException io ? io : new IOException(e);
    }

    private void stopServer() {
        LocalServer running = server;
        if (running != null) {
            lastMembers = members();
            try {
                running.stop();
            } catch (IOException | RuntimeException e) {
                LOG.warn("This node did not leave cleanly: {}", e.toString());
            }
            server = null;
        }
    }

    public ReplicatedCommitLog commitLog() {
        return log;
    }

    public Collection<RaftPeer> members() {
        LocalServer running = server;
        return running == null ? lastMembers : running.members();
    }

    public @Nullable RaftPeer leader() {
        LocalServer running = server;
        return running == null ? null : running.leader();
    }

    /** Returns what needs an operator's attention, as far as this node knows. */
    public List<String> warnings() {
        Absence own = absence;
        return own == null ? warnings : List.of("This node has stepped out, because " + own.reason());
    }

    private void send() {
        while (!closing) {
            try {
                List<PendingEntry> entries = log.pendingEntries();
                LocalServer running = server;
                if (running != null && !entries.isEmpty() && failure.get() == null && absence == null) {
                    running.propose(entries);
                }
            } catch (RuntimeException | Error e) {
                onFailure(e);
            }
            OptionalLong batchWait = log.isReady() ? log.waitNanos() : OptionalLong.empty();
            LockSupport.parkNanos(batchWait.orElse(TimeUnit.MILLISECONDS.toNanos(ROUND_MILLIS)));
        }
    }

    private void supervise() {
        try {
            while (!closing) {
                superviseOnce();
                LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(2 * ROUND_MILLIS));
            }
        } catch (Throwable e) {
            fail(e);
        }
    }

    private void superviseOnce() throws Throwable {
        Absence current = absence;
        Throwable cause = failure.get();
        if (current != null) {
            current.announce();
            if (current.isOver(absences)) {
                LOG.info("This node tries to return to the cluster");
                startServer();
            }
        } else if (cause != null) {
            stepOut(absenceFor(cause).orElseThrow(() -> cause));
        } else if (space.isExhausted() || (isSettled() && space.isOverflowing())) {
            stepOut(Absence.forDisk(parts));
        } else {
            try {
                requireNonNull(server).tidy();
                review();
            } catch (IOException | RuntimeException e) {
                onFailure(e);
            }
        }
    }

    /** A node that returns replays what the others have deleted by now, and needs a moment to get that space back. */
    private boolean isSettled() {
        long now = Clock.SYSTEM.steadyMillis();
        settledAtMillis = log.isReady() || absences == 0 ? settledAtMillis : now + SETTLING_MILLIS;
        return log.isReady() && now >= settledAtMillis;
    }

    /** Logs each warning when it first appears. A replica that is still catching up would repeat old ones. */
    private void review() {
        if (Clock.SYSTEM.steadyMillis() >= reviewAtMillis && log.isReady()) {
            reviewAtMillis = Clock.SYSTEM.steadyMillis() + REVIEW_MILLIS;
            space.setOutgrown(log.outgrowsOwnDisk());
            List<String> current = log.report().warnings();
            current.stream().filter(warning -> !warnings.contains(warning)).forEach(LOG::warn);
            warnings = current;
        }
    }

    /** Returns the shortage that explains a failure, if one does. */
    private Optional<Absence> absenceFor(Throwable cause) {
        if (cause instanceof ShortOfHeapException heap) {
            return Optional.of(Absence.forHeap(parts, heap));
        }
        boolean isOfDisk = Stream.iterate(cause, Objects::nonNull, Throwable::getCause)
                .anyMatch(each -> each instanceof IOException || each instanceof StoreException);
        return isOfDisk && space.isNearlyFull() ? Optional.of(Absence.forDisk(parts)) : Optional.empty();
    }

    private void stepOut(Absence why) {
        absence = why;
        absences++;
        LOG.error("This node steps out of the cluster, because {}", why.reason());
        log.rejoin("it has stepped out");
        stopServer();
        log.rejoin("it has stepped out"); // It may have joined while the server stopped.
    }

    private void fail(Throwable cause) {
        if (!closing) {
            boolean explained = cause instanceof NightjarException;
            if (!explained || cause instanceof EntryFailure) {
                LOG.error("This node has failed", cause);
            }
            failure.compareAndSet(null, cause);
            log.rejoin("it has failed");
            stopServer();
            var failed =
                    new NightjarException("this node cannot go on: " + (explained ? cause.getMessage() : cause), cause);
            // Whoever hears of it may close the broker, which waits for this thread.
            Thread.ofVirtual().start(() -> options.onFailure.accept(failed));
        }
    }

    @Override
    public void onFailure(Throwable cause) {
        failure.compareAndSet(null, cause);
        LockSupport.unpark(supervising);
    }

    @Override
    public void onLeaderChanged() {
        wake();
    }

    @Override
    public void onSnapshotWritten() {
        LockSupport.unpark(supervising);
    }

    @Override
    public void wake() {
        LockSupport.unpark(sending);
    }

    @Override
    public NodeReport report() {
        return space.report();
    }

    @Override
    public Duration longestBatchWait() {
        return Duration.ofMillis(ROUND_MILLIS);
    }

    @Override
    public void copyStore() {
        requireNonNull(server).copyStore();
    }

    /** Shuts down gracefully, so that the other nodes need not wait for an election or a time-out. */
    @Override
    public void close() {
        log.leave();
        for (long waited = 0; log.isReady() && waited < LEAVING_MILLIS; waited++) {
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(1));
        }
        closing = true;
        try (directory) {
            for (Thread thread : List.of(sending, supervising)) {
                LockSupport.unpark(thread);
                thread.join();
            }
            stopServer();
            if (importRefused) {
                directory.revertToStandalone();
            }
        } catch (IOException | InterruptedException e) {
            LOG.warn("This node did not leave cleanly: {}", e.toString());
        }
    }
}
