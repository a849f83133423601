package dev.nightjar.cluster.internal.raft;

import static java.util.Objects.requireNonNull;

import dev.nightjar.api.NightjarException;
import dev.nightjar.cluster.internal.replica.ReplicatedCommitLog;
import dev.nightjar.cluster.internal.replica.StandaloneImport;
import dev.nightjar.internal.commitlog.CommitLog;
import dev.nightjar.storage.internal.ReplicaDirectory;
import dev.nightjar.util.Disk;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.apache.ratis.client.RaftClient;
import org.apache.ratis.protocol.ClientId;
import org.apache.ratis.protocol.GroupManagementRequest;
import org.apache.ratis.protocol.RaftGroup;
import org.apache.ratis.protocol.RaftPeer;
import org.apache.ratis.protocol.RaftPeerId;
import org.apache.ratis.server.RaftServer;
import org.apache.ratis.server.storage.RaftStorage;
import org.apache.ratis.util.ExitUtils;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One node's Ratis server, and the threads that drive its {@link ReplicatedCommitLog}. */
public final class RaftNode implements ReplicatedCommitLog.Driver, NodeBootstrap.LocalNode {
    private static final Logger LOG = LoggerFactory.getLogger(RaftNode.class);
    private static final long ROUND_MILLIS = 50;
    private static final long ROUNDS_BETWEEN_TIDYING = 100;
    private static final Duration LEADERLESS_WARNING = Duration.ofSeconds(10);
    private static final long LEAVING_MILLIS = 3000;
    private static final int IMPORT_PAGE_BYTES = 1 << 20;

    /**
     * What a node is started with.
     *
     * @param snapshotBytes how many bytes of log trigger a snapshot
     * @param onFailure is called once if the node stops for good
     */
    public record Options(RaftPeer self, Network network, long snapshotBytes, Consumer<NightjarException> onFailure) {}

    private final ReplicatedCommitLog log;

    private final Options options;
    private final ReplicaDirectory directory;
    private final NodeFiles files;
    private final RaftStateMachine machine;
    private final RaftServer server;
    private final ExecutorService background;
    private final Thread sending;
    private final AtomicBoolean failed = new AtomicBoolean();
    private volatile RaftServer.@Nullable Division division;
    private volatile boolean closing;
    private long warnAtNanos = System.nanoTime() + LEADERLESS_WARNING.toNanos();
    private volatile boolean importRefused;

    public RaftNode(
            Options options,
            ReplicaDirectory directory,
            CommitLog.Config config,
            ThreadFactory threads,
            CommitLog.Listener listener)
            throws IOException {
        this.options = options;
        this.directory = directory;
        files = new NodeFiles(directory.clusterDirectory());
        sending = threads.newThread(this::send);
        background = Executors.newCachedThreadPool(threads);
        log = new ReplicatedCommitLog(
                options.self.getId().toString(), directory.store(), config, standaloneData(), listener, this);
        machine = new RaftStateMachine(
                log, new ApplyThrottle(listener), directory, options.snapshotBytes, this::wake, this::fail);
        directory.allowBackupsWhile(log::hasCaughtUp);
        boolean known = files.prepare(log.node());
        ExitUtils.disableSystemExit();
        server = RaftServer.newBuilder()
                .setServerId(options.self.getId())
                .setGroup(known ? RaftGroup.valueOf(Network.GROUP, options.network.peers()) : null)
                .setOption(RaftStorage.StartupOption.RECOVER)
                .setProperties(RaftSettings.of(options.self, files.raftDirectory()))
                .setParameters(options.network.parameters())
                .setStateMachine(machine)
                .build();
        try {
            server.start();
            division = known ? server.getDivision(Network.GROUP) : null;
        } catch (IOException | RuntimeException e) {
            server.close();
            throw e;
        }
        sending.start();
        if (!known) {
            background.execute(this::bootstrap);
        }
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

    public ReplicatedCommitLog commitLog() {
        return log;
    }

    private void bootstrap() {
        try {
            new NodeBootstrap(options.self, options.network, files, this).run();
        } catch (IOException | RuntimeException e) {
            fail(e);
        } catch (InterruptedException e) {
            LOG.debug("The node stopped before it was admitted");
        }
    }

    @Override
    public void open(RaftGroup group) throws IOException {
        server.groupManagement(
                GroupManagementRequest.newAdd(ClientId.randomId(), options.self.getId(), 0, group, true));
        division = server.getDivision(Network.GROUP);
        Disk.sync(files.raftDirectory());
    }

    @Override
    public boolean isMember() {
        // A listener that waits to be added knows only itself.
        return peer(options.self.getId()) != null
                && !requireNonNull(division).getRaftConf().getAllPeers().isEmpty();
    }

    private @Nullable RaftPeer peer(@Nullable RaftPeerId id) {
        return members().stream()
                .filter(peer -> peer.getId().equals(id))
                .findFirst()
                .orElse(null);
    }

    public Collection<RaftPeer> members() {
        RaftServer.Division own = division;
        return own == null ? List.of() : own.getGroup().getPeers();
    }

    public @Nullable RaftPeer leader() {
        RaftServer.Division own = division;
        return own == null ? null : peer(own.getInfo().getLeaderId());
    }

    private void send() {
        try (var forwarder = new LeaderForwarder(options.network, background)) {
            for (long round = 0; !closing; round++) {
                if (round % ROUNDS_BETWEEN_TIDYING == 0 && division != null && !log.isReady()) {
                    machine.removeAbandonedTransfers();
                }
                ReplicatedCommitLog.PendingEntry pendingEntry = log.pendingEntry();
                RaftServer.Division own = division;
                RaftPeer leader = pendingEntry == null ? null : leader();

                warnIfLeaderless();
                if (own != null && own.getInfo().getLifeCycleState().isClosingOrClosed()) {
                    fail(new NightjarException("it has been removed from the cluster, or Ratis has stopped"));
                } else if (pendingEntry != null && leader != null && isMember() && !failed.get()) {
                    forwarder.deliver(pendingEntry, leader);
                }
                LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(ROUND_MILLIS));
            }
        } catch (RuntimeException e) {
            fail(e);
        }
    }

    /** Ratis's own messages about a missing leader are too noisy to show. */
    private void warnIfLeaderless() {
        long now = System.nanoTime();
        if (log.isReady() || !files.isAdmitted() || leader() != null) {
            warnAtNanos = now + LEADERLESS_WARNING.toNanos();
        } else if (now - warnAtNanos > 0) {
            warnAtNanos = now + 6 * LEADERLESS_WARNING.toNanos();
            LOG.warn(
                    "This node hears from no leader. Either too few nodes run, or it has been removed, or its address ({}) or its certificates are not the ones that the others know",
                    options.self.getAddress());
        }
    }

    @Override
    public void wake() {
        LockSupport.unpark(sending);
    }

    @Override
    public void copyStore() {
        machine.copyStore();
    }

    private void fail(Throwable cause) {
        if (!closing && failed.compareAndSet(false, true)) {
            boolean explained = cause instanceof NightjarException;
            if (!explained) {
                LOG.error("This node has failed", cause);
            }
            log.rejoin("it has failed");
            options.onFailure.accept(new NightjarException(
                    "this node cannot go on: " + (explained ? cause.getMessage() : cause), cause));
        }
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
            stop();
            if (importRefused) {
                directory.revertToStandalone();
            }
        } catch (IOException | InterruptedException e) {
            LOG.warn("This node did not leave cleanly: {}", e.toString());
        }
    }

    private void stop() throws IOException, InterruptedException {
        try (server) {
            wake();
            sending.join();
            background.shutdownNow();
            if (options.self.equals(leader()) && members().size() > 1) {
                handOver();
            }
        }
    }

    private void handOver() {
        try (RaftClient client = options.network.client(options.self, Duration.ofMillis(LEAVING_MILLIS))) {
            var own = requireNonNull(division);
            Optional<RaftPeerId> furthest = own.getCommitInfos().stream()
                    .sorted(Comparator.comparingLong(info -> -info.getCommitIndex()))
                    .map(info -> RaftPeerId.valueOf(info.getServer().getId()))
                    .filter(id -> !id.equals(options.self.getId())
                            && own.getRaftConf().getPeer(id) != null)
                    .findFirst();
            if (furthest.isPresent()) {
                client.admin().transferLeadership(furthest.get(), LEAVING_MILLIS / 3);
            }
        } catch (IOException e) {
            LOG.debug("The others will elect a leader by themselves", e);
        }
    }
}
