package dev.nightjar.cluster.internal.replica;

import static java.util.Objects.requireNonNull;

import dev.nightjar.Listener;
import dev.nightjar.admin.Metric;
import dev.nightjar.api.NightjarException;
import dev.nightjar.internal.commitlog.CommitLog;
import dev.nightjar.internal.commitlog.CommitTimes;
import dev.nightjar.internal.origin.Origin;
import dev.nightjar.internal.state.Command;
import dev.nightjar.internal.state.Effect;
import dev.nightjar.internal.state.StateView;
import dev.nightjar.internal.store.Pressure;
import dev.nightjar.internal.store.Store;
import dev.nightjar.internal.time.BrokerTime;
import dev.nightjar.internal.time.Clock;
import dev.nightjar.mqtt.codec.Reader;
import dev.nightjar.util.Text;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The commit log of a cluster's node. Its driver sends the {@link #pendingEntries} to the leader until they are applied, and
 * calls {@link #apply} with every committed entry. Effects are released only then, so an acknowledgement means that a
 * majority has the entry.
 */
public final class ReplicatedCommitLog implements CommitLog {
    /** A node that cannot commit for this long disconnects its clients. */
    public static final long COMMIT_TIMEOUT_MILLIS = 10_000;

    private static final Logger LOG = LoggerFactory.getLogger(ReplicatedCommitLog.class);

    /** How long after the start clients wait for the node to join, before they are refused. */
    private static final long JOINING_MILLIS = 5000;

    /** Whatever replicates the log: Ratis, an offline replay or a test. */
    public interface Driver {
        /** Is called when {@link #pendingEntries} may have changed. */
        void wake();

        /** Describes this node's disk. */
        NodeReport report();

        /** Returns the longest that a command waits for others to share an entry with. */
        default Duration longestBatchWait() {
            return Duration.ZERO;
        }

        /** Makes a snapshot of the store as it is now, for the entry that is being applied. */
        void copyStore();

        void close();
    }

    /** Which bridges and feeds this node runs: of those in the nodes' configurations by id, and whether the stored ones. */
    private record Ownership(Map<String, Boolean> configured, boolean stored) {
        static final Ownership NONE = new Ownership(Map.of(), false);
    }

    private final String name;
    private final Store store;
    private final Clock clock;
    private final ClusterClock clusterClock;
    private final Listener listener;
    private final Driver driver;
    private final @Nullable StandaloneImport standalone;
    private final Proposals proposals;
    private final long heapBytes;
    private final LocalReads reads = new LocalReads();
    private final CommitTimes times = new CommitTimes();
    private final long startedAtMillis;

    /** Fair, so that readers and entries take turns. */
    private final ReentrantLock lock = new ReentrantLock(true);

    private Replica replica;

    private volatile int version = ClusterVersion.FIRST_NEGOTIATED;
    private volatile boolean mayRefuse;
    private volatile int nodeEpoch;
    private volatile boolean caughtUp;
    private volatile Ownership ownership = Ownership.NONE;

    public ReplicatedCommitLog(
            String name,
            Store store,
            Config config,
            @Nullable StandaloneImport standalone,
            Listener listener,
            Driver driver) {
        this.name = name;
        this.store = store;
        this.listener = listener;
        this.driver = driver;
        this.standalone = standalone;
        clock = config.clock();
        clusterClock = new ClusterClock(clock);
        startedAtMillis = clock.steadyMillis();
        heapBytes = config.limits().heapBytes();
        proposals = new Proposals(
                name, NodeConfig.of(config), new ProposalContext(), driver.longestBatchWait(), standalone);
        replica = new Replica(store, heapBytes);
        release(0);
    }

    @Override
    public void submit(List<Command> commands, long bytes) {
        List<Command> changes = reads.takeFrom(commands, bytes);
        boolean urgent = !changes.isEmpty() && proposals.submit(changes, bytes);
        if (urgent || changes.size() < commands.size()) {
            driver.wake();
        }
    }

    /** Answers reads, and returns what is to be sent. It must be called several times a second, by one thread. */
    public List<PendingEntry> pendingEntries() {
        long nowMillis = clock.steadyMillis();
        if (nodeEpoch == 0
                ? nowMillis - startedAtMillis >= JOINING_MILLIS
                : proposals.stuckMillis(nowMillis) >= COMMIT_TIMEOUT_MILLIS) {
            locked(this::refuseIfStuck);
        }
        if (!reads.isEmpty()) {
            locked(() -> reads.answer(replica.machine(), nodeEpoch, listener));
        }
        if (!mayRefuse) {
            return proposals.pendingEntries(nowMillis, UnaryOperator.identity());
        }
        return withLock(() -> proposals.pendingEntries(nowMillis, this::withoutRefused));
    }

    /** Returns how soon {@link #pendingEntries} must be called again, if commands wait for a time. */
    public OptionalLong waitNanos() {
        return proposals.waitNanos();
    }

    private Command withoutRefused(Command command) {
        return command instanceof Command.Publish publish
                ? replica.machine()
                        .withoutRefused(
                                publish, Origin.withNodeEpoch(publish.origin().connection(), nodeEpoch))
                : command;
    }

    private void refuseIfStuck() {
        if (nodeEpoch == 0) {
            proposals
                    .dropSubmissions()
                    .ifPresent(bytes -> listener.committed(List.of(new Effect.CommitFailed()), bytes));
        } else if (proposals.stuckMillis(clock.steadyMillis()) >= COMMIT_TIMEOUT_MILLIS) {
            rejoin("it has committed nothing for " + COMMIT_TIMEOUT_MILLIS / 1000 + " s");
        }
    }

    /** Ends every connection unanswered, and begins to join again. */
    public void rejoin(String why) {
        locked(() -> {
            if (nodeEpoch != 0) {
                LOG.warn("This node disconnects its clients until it has joined the cluster again, because {}", why);
            }
            revokeEpoch();
        });
    }

    private void revokeEpoch() {
        nodeEpoch = 0;
        ownership = Ownership.NONE;
        long bytes = proposals.restart() + proposals.dropSubmissions().orElse(0);
        listener.committed(List.of(new Effect.CommitFailed()), bytes);
        driver.wake();
    }

    /** Returns what this node, as the leader, puts before an entry. */
    public LeaderStamp stamp() {
        return new LeaderStamp(clusterClock.nowAsLeader(), false);
    }

    /** Returns the entry that tells the other nodes why this one has stepped out. */
    public PendingEntry stepOutEntry(String reason) {
        return proposals.stepOutEntry(reason);
    }

    /**
     * Applies a committed entry, and returns about how much work it gives the event loops, in bytes. After an exception
     * this log must be {@linkplain #restore restored} before it applies another.
     *
     * @param stamped the leader's stamp and the entry, which this method overwrites
     */
    public long apply(byte[] stamped) {
        var in = Reader.of(stamped);
        LeaderStamp stamp = LeaderStamp.read(in);
        LogEntry entry = LogEntry.of(in);
        return withLock(() -> {
            Replica.Result result = replica.apply(entry, stamp.time());
            long workBytes = stamped.length + replica.amplifiedBytes();
            // The snapshot comes first, so that an entry that fails has acknowledged nothing.
            replica.snapshotIfDue(workBytes, stamp.takeSnapshot(), driver::copyStore);
            release(proposals.isNext(entry) ? onOwn(entry, result) : 0);
            return workBytes;
        });
    }

    private long onOwn(LogEntry entry, Replica.Result result) {
        if (result == Replica.Result.IMPORT_REFUSED) {
            requireNonNull(standalone).onRefused().run();
            throw new NightjarException(
                    "this node's directory has a single node's data, but the cluster already has its own; "
                            + "the directory is left as it was: start the node with another one, or start the cluster afresh with this node");
        }
        PendingEntry done = result == Replica.Result.APPLIED ? proposals.applied(clock.steadyMillis()) : null;
        if (result == Replica.Result.ALREADY_IMPORTED
                || (result == Replica.Result.APPLIED && entry.kind() == LogEntry.Kind.IMPORT_END)) {
            proposals.importFinished();
        } else if (entry.kind() == LogEntry.Kind.LEAVE) {
            revokeEpoch();
        } else if (done != null
                && entry.kind() == LogEntry.Kind.COMMANDS
                && entry.body().hasRemaining()) {
            times.finished(done.madeAtNanos);
        }
        driver.wake();
        return done == null ? 0 : done.submittedBytes;
    }

    /** Passes on the effects that are for this node, and notices when it gains or loses its node epoch. */
    private void release(long bytes) {

        NodeTable nodeTable = replica.nodeTable();
        NodeTable.Node own = nodeTable.node(name);
        int present = own != null && own.incarnation == proposals.incarnation() ? own.nodeEpoch : 0;
        caughtUp = (caughtUp || present != 0) && !replica.isImporting();
        clusterClock.observe(nodeTable.time.millis(), nodeTable.skewMillisOf(name), present != 0);
        listener.clockSet(clusterClock.offsetMillis() + nodeTable.shiftMillis);
        listener.heapLimitSet(replica.limitsInForce().heapBytes());
        version = Math.max(version, nodeTable.version);
        mayRefuse = replica.usage().pressure(0).atLeast(Pressure.HIGH);
        List<Effect> effects = replica.takeEffects();

        effects.removeIf(effect -> effect instanceof Effect.OnConnection on
                ? present == 0 || Origin.nodeEpochOf(on.connection()) != present
                : present == 0 && !(effect instanceof Effect.StateLoaded || effect instanceof Effect.RegistryChanged));
        if (nodeEpoch == 0 && present != 0) {
            effects.add(0, new Effect.JoinedCluster(present, nodeTable.clusterId));
            LOG.info("This node has joined the cluster as {}", Text.quote(name));
        }
        listener.committed(effects, bytes);
        if (nodeEpoch != 0 && present == 0) {
            rejoin("the other nodes have declared it lost");
        } else if (present != 0) {
            nodeEpoch = present;
            ownership = new Ownership(nodeTable.ownershipAt(requireNonNull(own)), nodeTable.runsStoredSessions(own));
        }
    }

    /** Applies a change of the Raft membership, in the order of the log. */
    public void setMembers(Set<String> members, Set<String> voters) {
        locked(() -> {
            replica.setMembers(members, voters);
            release(0);
        });
    }

    /** Continues from a snapshot, which the given task puts into the store. */
    public void restore(Runnable resetStore) {
        locked(() -> {
            if (nodeEpoch != 0) {
                rejoin("it fell so far behind that it needs a snapshot");
            }
            proposals.restart();
            caughtUp = false;
            resetStore.run();
            replica = new Replica(store, heapBytes);
            release(0);
        });
    }

    public ClusterReport report() {
        return withLock(() -> ClusterReport.of(replica.nodeTable()));
    }

    /** Tells whether the cluster goes on taking messages when this node's store is full. */
    public boolean outgrowsOwnDisk() {
        return withLock(() -> replica.limits().outgrowsDisk(store.usage().capacityBytes()));
    }

    /** Returns how much the log grows between two snapshots. */
    public long snapshotBytes() {
        return withLock(() -> replica.limits().snapshotBytes());
    }

    /** Tells whether the store holds only a part of a single node's data so far. */
    public boolean isImporting() {
        return replica.isImporting();
    }

    /** Tells whether the store has caught up with the log since the start, and no import is under way. */
    public boolean hasCaughtUp() {
        return caughtUp;
    }

    /** Leaves the cluster after what has been submitted. {@link #isReady()} turns false once that is applied. */
    public void leave() {
        proposals.leave();
        driver.wake();
    }

    /** Returns the number of connected clients of each node that has joined. */
    public Map<String, Long> clientsByNode() {
        var clients = new TreeMap<String, Long>();
        locked(() -> replica.nodeTable()
                .joined()
                .forEach(node -> clients.put(node.name, replica.view().clientsAt(node.nodeEpoch))));
        return clients;
    }

    @Override
    public <T> CompletableFuture<T> inspect(Function<StateView, T> question) {
        return CompletableFuture.supplyAsync(
                () -> {
                    if (nodeEpoch == 0) {
                        throw CommitLog.unavailable();
                    }
                    return question.apply(replica.view());
                },
                this::locked);
    }

    private void locked(Runnable operation) {
        withLock(() -> {
            operation.run();
            return true;
        });
    }

    private <T> T withLock(Supplier<T> operation) {
        lock.lock();
        try {
            return operation.get();
        } finally {
            lock.unlock();
        }
    }

    @Override
    public String node() {
        return name;
    }

    @Override
    public boolean ownsSession(String sessionId) {
        Ownership current = ownership;
        return current.configured.getOrDefault(sessionId, current.stored);
    }

    @Override
    public boolean isConfiguredOnAnyNode(String sessionId) {
        return ownership.configured.containsKey(sessionId);
    }

    @Override
    public void configure(Command.ConfigureSessions sessions) {
        proposals.configure(sessions);
        submit(List.of(sessions), 0);
    }

    @Override
    public int format() {
        return version;
    }

    @Override
    public Set<Integer> responsiveNodeEpochs() {
        return withLock(() -> replica.nodeTable()
                .joined()
                .filter(node -> replica.nodeTable().silentMillis(node) < Replica.OVERDUE_MILLIS)
                .map(node -> node.nodeEpoch)
                .collect(Collectors.toSet()));
    }

    @Override
    public boolean isReady() {
        return nodeEpoch != 0;
    }

    @Override
    public Map<Metric, Long> metrics() {
        return times.metrics();
    }

    @Override
    public void close() {
        driver.close();
    }

    private final class ProposalContext implements Proposals.Context {
        @Override
        public int version() {
            return version;
        }

        @Override
        public NodeReport report() {
            return driver.report();
        }

        @Override
        public BrokerTime time() {
            return clusterClock.now();
        }
    }
}
