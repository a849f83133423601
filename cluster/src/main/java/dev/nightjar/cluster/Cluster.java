package dev.nightjar.cluster;

import dev.nightjar.api.ClusterNode;
import dev.nightjar.api.NightjarException;
import dev.nightjar.cluster.raft.LogReplay;
import dev.nightjar.cluster.raft.RaftNode;
import dev.nightjar.internal.commitlog.CommitLog;
import dev.nightjar.internal.store.StoreException;
import dev.nightjar.storage.Backups;
import dev.nightjar.storage.ReplicaFolder;
import dev.nightjar.util.Text;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadFactory;
import java.util.stream.Stream;
import org.apache.ratis.proto.RaftProtos.RaftPeerRole;
import org.apache.ratis.protocol.RaftPeer;
import org.jspecify.annotations.Nullable;

/**
 * Makes one broker a node of a cluster.
 *
 * <pre>{@code
 * var peers = new Peers(List.of("a=127.0.0.1:7001", "b=127.0.0.1:7002", "c=127.0.0.1:7003"), null);
 * Nightjar.builder().dataDirectory(Path.of("a")).cluster(new Cluster("a", peers)).start();
 * }</pre>
 */
public final class Cluster implements ClusterNode {
    public static final long USUAL_SNAPSHOT_BYTES = 256 << 20;

    /**
     * A member, as this node knows it.
     *
     * @param serving whether it has joined, and has been heard lately
     */
    public record Node(String name, String address, boolean leader, boolean serving, long clients) {}

    private RaftPeer self;
    private final Peers peers;
    private final CompletableFuture<NightjarException> failure = new CompletableFuture<>();
    private long snapshotBytes = USUAL_SNAPSHOT_BYTES;
    private volatile @Nullable RaftNode node;

    public Cluster(String name, Peers peers) {
        this.peers = peers;
        self = peers.network.peers().stream()
                .filter(peer -> peer.getId().toString().equals(name))
                .findFirst()
                .orElseThrow(
                        () -> new IllegalArgumentException("the peers must include this node, " + Text.quote(name)));
    }

    /** Makes a node that is added later serve clients without having a vote. */
    public Cluster withoutVote() {
        self = RaftPeer.newBuilder(self).setStartupRole(RaftPeerRole.LISTENER).build();
        return this;
    }

    /** Sets how much log calls for a snapshot. A large store waits for half its own size. */
    public Cluster snapshotEvery(long bytes) {
        snapshotBytes = bytes;
        return this;
    }

    @Override
    public <T> T unwrap(Class<T> type) {
        return type.cast((CommitLog.Provider) this::open);
    }

    private CommitLog open(
            Path path, long limitBytes, CommitLog.Config plan, ThreadFactory threads, CommitLog.Listener listener) {
        var folder = new ReplicaFolder(path, limitBytes, threads);
        try {
            var started = new RaftNode(
                    new RaftNode.Options(self, peers.network, snapshotBytes, failure::complete),
                    folder,
                    plan,
                    threads,
                    listener);
            node = started;
            return started.member;
        } catch (IOException | RuntimeException e) {
            folder.close();
            Throwable cause = Stream.<Throwable>iterate(e, Objects::nonNull, Throwable::getCause)
                    .reduce(e, (outer, inner) -> inner);
            throw e instanceof NightjarException known
                    ? known
                    : new NightjarException(
                            "cannot start the node " + self.getId() + " at " + self.getAddress() + ": "
                                    + cause.getMessage(),
                            e);
        }
    }

    /** Like {@link Backups#backUp}, but also for the folder of a node that is not running. */
    public static void backUp(Path dataFolder, Path file) throws InterruptedException {
        if (!ReplicaFolder.isOfStoppedNode(dataFolder)) {
            Backups.backUp(dataFolder, file);
            return;
        }
        try (var folder = new ReplicaFolder(dataFolder, 0, Executors.defaultThreadFactory())) {
            new LogReplay(folder).run();
            folder.allowBackupsWhile(() -> true);
            Backups.backUp(dataFolder, file);
        } catch (IOException e) {
            throw StoreException.of("read the cluster's log in " + dataFolder, e);
        }
    }

    /** Completes if the node stops for good, as when its disk fails or it is removed. The broker should then be closed. */
    public CompletableFuture<NightjarException> failure() {
        return failure;
    }

    public List<Node> nodes() {
        RaftNode running = node;
        if (running == null) {
            return List.of();
        }
        Map<String, Long> clients = running.member.isReady() ? running.member.clientsByNode() : Map.of();
        return running.members().stream()
                .map(peer -> new Node(
                        peer.getId().toString(),
                        peer.getAddress(),
                        peer.equals(running.leader()),
                        clients.containsKey(peer.getId().toString()),
                        clients.getOrDefault(peer.getId().toString(), 0L)))
                .sorted(Comparator.comparing(Node::name))
                .toList();
    }
}
