package dev.nightjar.cluster.replica;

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
import dev.nightjar.internal.store.Store;
import dev.nightjar.internal.time.Clock;
import dev.nightjar.mqtt.codec.Reader;
import dev.nightjar.util.Text;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One node's part in a cluster, as its loops' commit log. Whoever replicates the log sends each {@link #proposal} until it is
 * applied, and calls {@link #apply} with every entry. Effects are released only after that, so an acknowledgement means that a
 * majority has the entry.
 */
public final class Member implements CommitLog {
    /** A node that cannot commit for so long gives its clients up. */
    public static final long PATIENCE_MILLIS = 10_000;

    private static final Logger LOG = LoggerFactory.getLogger(Member.class);

    /** How long after the start clients wait for the node to join, before they are refused. */
    private static final long JOINING_MILLIS = 5000;

    /** Entries for which a checkpoint waits, so as not to cut a takeover short. */
    private static final int CHECKPOINT_DELAY = 200;

    /** What a member needs of whoever drives it. */
    public interface Driver {
        /** Hears that {@link #proposal} may have changed. */
        void wake();

        /** Makes a snapshot of the store as it is now, for the entry that is being applied. */
        void copyStore();

        void close();
    }

    /** An entry, ready to be sent. It stays the same object until it is applied. */
    public record Proposal(Object identity, Supplier<byte[]> bytes) {}

    private final String name;
    private final Store store;
    private final Clock clock;
    private final ClusterClock clusterClock;
    private final Listener listener;
    private final Driver driver;
    private final @Nullable Seed seed;
    private final Proposals proposals;
    private final CommitTimes times = new CommitTimes();
    private final long startedAtMillis;

    /** Fair, so that readers and entries take turns. */
    private final ReentrantLock lock = new ReentrantLock(true);

    private List<Effect> unreleased = new ArrayList<>();
    private Replica replica;
    private int checkpointOverdue = -1;
    private long amplifiedBytes;
    private volatile long proposedAtNanos;
    private volatile int nodeEpoch;
    private volatile boolean caughtUp;
    private volatile Set<String> duties = Set.of();

    public Member(String name, Store store, Config plan, @Nullable Seed seed, Listener listener, Driver driver) {
        this.name = name;
        this.store = store;
        this.listener = listener;
        this.driver = driver;
        this.seed = seed;
        clock = plan.clock();
        clusterClock = new ClusterClock(clock);
        startedAtMillis = clock.steadyMillis();
        proposals = new Proposals(
                name,
                new Profile(plan.limits(), plan.sessions().subscriptions()),
                store::room,
                clusterClock::now,
                seed);
        replica = new Replica(store, this::gather);
        release(0);
    }

    @Override
    public void submit(List<Command> commands, long bytes) {
        proposals.submit(commands, bytes);
        driver.wake();
    }

    /** Returns what is to be sent, if anything. It must be called several times a second. */
    public @Nullable Proposal proposal() {
        long nowMillis = clock.steadyMillis();
        if (nodeEpoch == 0
                ? nowMillis - startedAtMillis >= JOINING_MILLIS
                : proposals.pendingMillis(nowMillis) >= PATIENCE_MILLIS) {
            locked(this::refuseIfStuck);
        }
        boolean fresh = proposals.isIdle();
        LogEntry entry = proposals.current(nowMillis);
        proposedAtNanos = fresh ? System.nanoTime() : proposedAtNanos;
        return entry == null ? null : new Proposal(entry, entry::toBytes);
    }

    private void refuseIfStuck() {
        if (nodeEpoch == 0) {
            proposals
                    .dropSubmissions()
                    .ifPresent(bytes -> listener.committed(List.of(new Effect.CommitFailed()), bytes));
        } else if (proposals.pendingMillis(clock.steadyMillis()) >= PATIENCE_MILLIS) {
            giveUpSeat("it has committed nothing for " + PATIENCE_MILLIS / 1000 + " s");
        }
    }

    /** Ends every connection unanswered, and begins to join again. */
    public void giveUpSeat(String why) {
        locked(() -> {
            if (nodeEpoch != 0) {
                LOG.warn("This node disconnects its clients until it has joined the cluster again, because {}", why);
            }
            unseat();
        });
    }

    private void unseat() {
        nodeEpoch = 0;
        duties = Set.of();
        long bytes = proposals.restart() + proposals.dropSubmissions().orElse(0);
        listener.committed(List.of(new Effect.CommitFailed()), bytes);
        driver.wake();
    }

    /** Returns what this node, as the leader, puts before an entry. */
    public LeaderStamp stamp(boolean checkpoint) {
        return new LeaderStamp(clusterClock.nowAsLeader(), checkpoint);
    }

    /**
     * Applies a committed entry, and returns about how much work it gives the event loops, in bytes. After an exception the
     * member is of no more use.
     *
     * @param stamped the leader's stamp and the entry, which this changes
     */
    public long apply(byte[] stamped) {
        var in = Reader.of(stamped);
        LeaderStamp stamp = LeaderStamp.read(in);
        LogEntry entry = LogEntry.of(in);
        amplifiedBytes = 0;
        locked(() -> {
            Replica.Reception reception = replica.apply(entry, stamp.time());
            release(proposals.isCurrent(entry) ? onOwn(entry, reception) : 0);
            checkpointOverdue += stamp.checkpoint() || checkpointOverdue >= 0 ? 1 : 0;
            if (checkpointOverdue >= (replica.isWaiting() ? CHECKPOINT_DELAY : 0) && !replica.isSeeding()) {
                checkpointOverdue = -1;
                replica.checkpoint(driver::copyStore);
                proposals.excuse(clock.steadyMillis());
                release(0);
            }
        });
        return stamped.length + amplifiedBytes;
    }

    private long onOwn(LogEntry entry, Replica.Reception reception) {
        if (reception == Replica.Reception.SEED_REFUSED) {
            requireNonNull(seed).refused().run();
            throw new NightjarException(
                    "this node's folder has a single node's data, but the cluster already has its own; "
                            + "the folder is left as it was: start the node with another one, or start the cluster afresh with this node");
        }
        long bytes = reception == Replica.Reception.TAKEN ? proposals.applied() : 0;
        if (reception == Replica.Reception.SEED_KNOWN
                || (reception == Replica.Reception.TAKEN && entry.kind() == LogEntry.Kind.SEED_END)) {
            proposals.seedIsPlanted();
        } else if (entry.kind() == LogEntry.Kind.LEAVE) {
            unseat();
        } else if (entry.kind() == LogEntry.Kind.COMMANDS && entry.body().length > 0) {
            times.finished(proposedAtNanos);
        }
        driver.wake();
        return bytes;
    }

    private void gather(List<Effect> effects) {
        unreleased.addAll(effects);
        for (Effect effect : effects) {
            amplifiedBytes += effect instanceof Effect.CommitLoad load ? load.amplifiedBytes() : 0;
        }
    }

    /** Passes on the effects that are for this node, and follows its seat. */
    private void release(long bytes) {

        Roster.Node own = replica.roster.nodes.get(name);
        int present = own != null && own.incarnation == proposals.incarnation() ? own.nodeEpoch : 0;
        caughtUp = (caughtUp || present != 0) && !replica.isSeeding();
        clusterClock.observe(replica.roster.time.millis(), replica.roster.skewMillisOf(name), present != 0);
        listener.clockSet(clusterClock.offsetMillis() + replica.roster.shiftMillis);
        List<Effect> effects = unreleased;
        unreleased = new ArrayList<>();
        effects.removeIf(effect -> effect instanceof Effect.OnConnection on
                ? present == 0 || Origin.nodeEpochOf(on.connection()) != present
                : present == 0 && !(effect instanceof Effect.StateLoaded));
        if (nodeEpoch == 0 && present != 0) {
            effects.add(0, new Effect.JoinedCluster(present, replica.roster.clusterId));
            LOG.info("This node has joined the cluster as {}", Text.quote(name));
        }
        listener.committed(effects, bytes);
        if (nodeEpoch != 0 && present == 0) {
            giveUpSeat("the others have given it up");
        } else if (present != 0) {
            nodeEpoch = present;
            duties = replica.roster.dutiesOf(requireNonNull(own));
        }
    }

    /** Hears, in the order of the log, who the members are. */
    public void keepOnly(Set<String> members) {
        locked(() -> {
            replica.keepOnly(members);
            release(0);
        });
    }

    /** Goes on from a snapshot, which the given step puts into the store. */
    public void restore(Runnable resetStore) {
        locked(() -> {
            if (nodeEpoch != 0) {
                giveUpSeat("it fell so far behind that it needs a snapshot");
            }
            proposals.restart();
            resetStore.run();
            checkpointOverdue = -1;
            replica = new Replica(store, this::gather);
            release(0);
        });
    }

    /** Tells whether the store holds only a part of a single node's data so far. */
    public boolean isSeeding() {
        return replica.isSeeding();
    }

    /** Tells whether the store has been up to date since the start, and has not been emptied for a seed since. */
    public boolean hasCaughtUp() {
        return caughtUp;
    }

    /** Says goodbye after what has been submitted. {@link #isReady()} turns false once that is applied. */
    public void leave() {
        proposals.leave();
        driver.wake();
    }

    /** Returns the connected clients of each node that has a seat. */
    public Map<String, Long> clientsByNode() {
        var clients = new TreeMap<String, Long>();
        locked(() -> replica.roster
                .seated()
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

    private void locked(Runnable step) {
        lock.lock();
        try {
            step.run();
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
        return duties.contains(sessionId);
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
}
