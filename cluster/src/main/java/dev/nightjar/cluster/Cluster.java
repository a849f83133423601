package dev.nightjar.cluster;

import dev.nightjar.api.ClusterNode;
import dev.nightjar.api.NightjarException;
import dev.nightjar.cluster.internal.raft.LogReplay;
import dev.nightjar.cluster.internal.raft.Network;
import dev.nightjar.cluster.internal.raft.RaftNode;
import dev.nightjar.internal.commitlog.CommitLog;
import dev.nightjar.internal.store.StoreException;
import dev.nightjar.storage.Backups;
import dev.nightjar.storage.internal.ReplicaDirectory;
import dev.nightjar.util.Text;
import java.io.IOException;
import java.net.InetSocketAddress;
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
    /** The default for {@link #snapshotEvery}. */
    public static final long USUAL_SNAPSHOT_BYTES = 256 << 20;

    /**
     * A member of the cluster, as this node knows it.
     *
     * @param serving whether it has joined and has been heard from recently
     * @param clients the number of clients that are connected to it
     */
    public record Node(String name, String address, boolean leader, boolean serving, long clients) {}

    private RaftPeer self;
    private InetSocketAddress bind;
    private final Peers peers;
    private final CompletableFuture<NightjarException> failure = new CompletableFuture<>();
    private long snapshotBytes = USUAL_SNAPSHOT_BYTES;
    private volatile @Nullable RaftNode node;

    /**
     * Describes the node with this name.
     *
     * @throws IllegalArgumentException if the peers do not include it
     */
    public Cluster(String name, Peers peers) {
        this.peers = peers;
        self = peers.network().peers().stream()
                .filter(peer -> peer.getId().toString().equals(name))
                .findFirst()
                .orElseThrow(
                        () -> new IllegalArgumentException("the peers must include this node, " + Text.quote(name)));
        bind = InetSocketAddress.createUnresolved(Network.host(self), Network.port(self));
    }

    /**
     * Listens for the other nodes on another address than the one by which they know this node, as behind NAT.
     *
     * @param address a host, or {@code host:port}
     * @throws IllegalArgumentException if it is not valid, or is off loopback and there is no TLS
     */
    public Cluster bind(String address) {
        bind = Network.address(address, Network.port(self));
        peers.network().requireSafe("the address " + Text.quote(address), bind.getHostString());
        return this;
    }

    /** Makes this node, which must be added to an existing cluster, serve clients without voting in Raft. */
    public Cluster withoutVote() {
        self = RaftPeer.newBuilder(self).setStartupRole(RaftPeerRole.LISTENER).build();
        return this;
    }

    /** Sets how many bytes of Raft log trigger a snapshot. A large store waits for half its own size, and a small disk for less. */
    public Cluster snapshotEvery(long bytes) {
        snapshotBytes = bytes;
        return this;
    }

    @Override
    public <T> T unwrap(Class<T> type) {
        return type.cast((CommitLog.Provider) this::open);
    }

    private CommitLog open(
            Path path, long limitBytes, CommitLog.Config config, ThreadFactory threads, CommitLog.Listener listener) {
        var directory = new ReplicaDirectory(path, limitBytes, threads);
        try {
            var started = new RaftNode(
                    new RaftNode.Options(self, bind, peers.network(), snapshotBytes, failure::complete),
                    directory,
                    config,
                    threads,
                    listener);
            node = started;
            return started.commitLog();
        } catch (IOException | RuntimeException e) {
            directory.close();
            Throwable cause = Stream.<Throwable>iterate(e, Objects::nonNull, Throwable::getCause)
                    .reduce(e, (outer, inner) -> inner);
            throw e instanceof NightjarException known
                    ? known
                    : new NightjarException(
                            "cannot start the node " + self.getId() + " at " + bind.getHostString() + ":"
                                    + bind.getPort() + ": " + cause.getMessage(),
                            e);
        }
    }

    /** Like {@link Backups#backUp}, but also for the directory of a node that is not running. */
    public static void backUp(Path dataDirectory, Path file) throws InterruptedException {
        if (!ReplicaDirectory.isOfStoppedNode(dataDirectory)) {
            Backups.backUp(dataDirectory, file);
        } else {
            backUpBefore(Long.MAX_VALUE, dataDirectory, file);
        }
    }

    /** Backs up a stopped node as it was before an entry of the Raft log. This is the way out if no node can apply that entry. */
    public static void backUpBefore(long entryIndex, Path dataDirectory, Path file) throws InterruptedException {
        if (!ReplicaDirectory.isOfStoppedNode(dataDirectory)) {
            throw new NightjarException(dataDirectory + " is not the data directory of a cluster's stopped node");
        }
        try (var directory = new ReplicaDirectory(dataDirectory, 0, Executors.defaultThreadFactory())) {
            new LogReplay(directory, entryIndex).run();
            directory.allowBackupsWhile(() -> true);
            Backups.backUp(dataDirectory, file);
        } catch (IOException e) {
            throw StoreException.of("read the cluster's log in " + dataDirectory, e);
        }
    }

    /** Completes if the node stops for good, as when its disk fails or it is removed. The broker should then be closed. */
    public CompletableFuture<NightjarException> failure() {
        return failure;
    }

    /** Returns sentences about the nodes that are out, full, of another version or configured differently. */
    public List<String> warnings() {
        RaftNode running = node;
        return running == null ? List.of() : running.warnings();
    }

    /** Returns the members in the order of their names, or none before the broker has started. */
    public List<Node> nodes() {
        RaftNode running = node;
        if (running == null) {
            return List.of();
        }
        Map<String, Long> clients =
                running.commitLog().isReady() ? running.commitLog().clientsByNode() : Map.of();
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
