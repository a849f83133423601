package dev.nightjar.cluster.internal.raft;

import static java.util.Objects.requireNonNull;

import dev.nightjar.api.NightjarException;
import dev.nightjar.cluster.internal.replica.PendingEntry;
import dev.nightjar.util.Disk;
import java.io.IOException;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Consumer;
import org.apache.ratis.conf.Parameters;
import org.apache.ratis.grpc.GrpcConfigKeys;
import org.apache.ratis.proto.RaftProtos.RaftPeerRole;
import org.apache.ratis.protocol.ClientId;
import org.apache.ratis.protocol.GroupManagementRequest;
import org.apache.ratis.protocol.RaftGroup;
import org.apache.ratis.protocol.RaftPeer;
import org.apache.ratis.protocol.RaftPeerId;
import org.apache.ratis.protocol.TransferLeadershipRequest;
import org.apache.ratis.server.RaftServer;
import org.apache.ratis.server.storage.RaftStorage;
import org.apache.ratis.util.ExitUtils;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** This node's Ratis server, from one start to the next stop. */
final class LocalServer implements NodeBootstrap.LocalNode {
    private static final Logger LOG = LoggerFactory.getLogger(LocalServer.class);
    private static final long HAND_OVER_MILLIS = 1000;
    private static final long WATCH_MILLIS = 1000;

    private final NodeParts parts;
    private final Consumer<Throwable> onFailure;
    private final RaftStateMachine machine;
    private final RaftServer server;
    private final ExecutorService background;
    private final LeaderForwarder forwarder;
    private final LogPurger purger;
    private final boolean wasMember;
    private volatile RaftServer.@Nullable Division division;
    private volatile boolean stopping;

    LocalServer(NodeParts parts, RaftStateMachine.Listener listener) throws IOException {
        this.parts = parts;
        onFailure = listener::onFailure;
        NodeFiles files = parts.files();
        var sync = new LogSync(files.logDirectory(), files.syncedMark());
        machine = new RaftStateMachine(parts, sync, listener);
        wasMember = files.prepare(parts.log().node());
        Parameters parameters = parts.network().parameters();
        var guard = new PeerCallGuard(parts.space(), sync);
        GrpcConfigKeys.Server.setServicesCustomizer(
                parameters, (builder, _) -> builder.callExecutor(guard).intercept(guard));
        ExitUtils.disableSystemExit();
        server = RaftServer.newBuilder()
                .setServerId(parts.self().getId())
                .setGroup(
                        wasMember
                                ? RaftGroup.valueOf(
                                        Network.GROUP, parts.network().peers())
                                : null)
                .setOption(RaftStorage.StartupOption.RECOVER)
                .setProperties(RaftSettings.of(
                        parts.bind(), files.raftDirectory(), parts.space().segmentBytes()))
                .setParameters(parameters)
                .setStateMachine(machine)
                .build();
        background = Executors.newCachedThreadPool(parts.threads());
        forwarder = new LeaderForwarder(parts.network(), server, machine::appliedIndex, background);
        purger = new LogPurger(parts.space());
    }

    /** It must be stopped even if this fails. */
    void start() throws IOException {
        server.start();
        division = wasMember ? server.getDivision(Network.GROUP) : null;
        background.execute(() -> {
            try {
                watch();
            } catch (IOException | RuntimeException e) {
                if (!stopping) {
                    onFailure.accept(e);
                }
            } catch (InterruptedException e) {
                LOG.debug("The server has stopped");
            }
        });
    }

    private void watch() throws IOException, InterruptedException {
        if (!wasMember) {
            new NodeBootstrap(parts.self(), parts.network(), parts.files(), this).run();
        }
        var peers = new PeerWatch(parts, background);
        for (RaftServer.Division own = requireNonNull(division); !stopping; Thread.sleep(WATCH_MILLIS)) {
            peers.check(own);
        }
    }

    @Override
    public void open(RaftGroup group) throws IOException {
        server.groupManagement(GroupManagementRequest.newAdd(ClientId.randomId(), server.getId(), 0, group, true));
        division = server.getDivision(Network.GROUP);
        Disk.sync(parts.files().raftDirectory());
    }

    @Override
    public boolean isMember() {
        // A listener that waits to be added knows only itself.
        return peer(server.getId()) != null
                && !requireNonNull(division).getRaftConf().getAllPeers().isEmpty();
    }

    private @Nullable RaftPeer peer(@Nullable RaftPeerId id) {
        RaftServer.Division own = division;
        return own == null || id == null
                ? null
                : own.getRaftConf().getPeer(id, RaftPeerRole.FOLLOWER, RaftPeerRole.LISTENER);
    }

    Collection<RaftPeer> members() {
        RaftServer.Division own = division;
        return own == null ? List.of() : own.getGroup().getPeers();
    }

    @Nullable
    RaftPeer leader() {
        RaftServer.Division own = division;
        return own == null ? null : peer(own.getInfo().getLeaderId());
    }

    /** Sends this node's entries on, if there is a leader. */
    synchronized void propose(List<PendingEntry> entries) {
        RaftPeer leader = leader();
        if (leader != null && !stopping && isMember()) {
            forwarder.deliver(entries, leader);
        }
    }

    void copyStore() {
        machine.copyStore();
    }

    /** Deletes the files that are no longer needed, and throws if Ratis has stopped by itself. */
    void tidy() throws IOException {
        RaftServer.Division own = division;
        if (own == null) {
            return;
        }
        if (own.getInfo().getLifeCycleState().isClosingOrClosed()) {
            throw new NightjarException("it has been removed from the cluster, or Ratis has stopped");
        }
        purger.purge(own);
        if (!parts.log().isReady()) {
            machine.getStateMachineStorage().removeAbandonedTransfers();
        }
    }

    /** Stops gracefully, so that the other nodes need not wait for an election. */
    void stop() throws IOException {
        synchronized (this) {
            stopping = true;
            forwarder.close();
        }
        try (server) {
            machine.stop();
            if (parts.self().equals(leader()) && members().size() > 1) {
                handOver();
            }
        } finally {
            background.shutdownNow();
        }
        machine.getStateMachineStorage().deleteIncoming();
    }

    private void handOver() {
        var own = requireNonNull(division);
        Optional<RaftPeerId> furthest = own.getCommitInfos().stream()
                .sorted(Comparator.comparingLong(info -> -info.getCommitIndex()))
                .map(info -> RaftPeerId.valueOf(info.getServer().getId()))
                .filter(id -> !id.equals(own.getId()) && own.getRaftConf().getPeer(id) != null)
                .findFirst();
        try {
            if (furthest.isPresent()) {
                server.transferLeadership(new TransferLeadershipRequest(
                        ClientId.randomId(), own.getId(), Network.GROUP, 0, furthest.get(), HAND_OVER_MILLIS));
            }
        } catch (IOException e) {
            LOG.debug("The others will elect a leader by themselves", e);
        }
    }
}
