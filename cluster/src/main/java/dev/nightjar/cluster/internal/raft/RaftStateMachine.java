package dev.nightjar.cluster.internal.raft;

import static java.util.Objects.requireNonNull;

import dev.nightjar.cluster.internal.replica.ReplicatedCommitLog;
import dev.nightjar.internal.store.StoreException;
import dev.nightjar.storage.internal.ReplicaDirectory;
import dev.nightjar.storage.internal.journal.IoTask;
import dev.nightjar.util.Text;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.ratis.proto.RaftProtos.LogEntryProto;
import org.apache.ratis.proto.RaftProtos.RaftConfigurationProto;
import org.apache.ratis.proto.RaftProtos.RaftPeerProto;
import org.apache.ratis.protocol.Message;
import org.apache.ratis.protocol.RaftClientRequest;
import org.apache.ratis.protocol.RaftGroupId;
import org.apache.ratis.protocol.RaftGroupMemberId;
import org.apache.ratis.protocol.RaftPeerId;
import org.apache.ratis.server.RaftServer;
import org.apache.ratis.server.protocol.TermIndex;
import org.apache.ratis.server.raftlog.RaftLog;
import org.apache.ratis.server.storage.RaftStorage;
import org.apache.ratis.statemachine.TransactionContext;
import org.apache.ratis.statemachine.impl.BaseStateMachine;
import org.apache.ratis.thirdparty.com.google.protobuf.ByteString;
import org.apache.ratis.util.LifeCycle;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Hands Ratis's committed entries and snapshots to a {@link ReplicatedCommitLog}. The leader stamps each entry with the time. */
final class RaftStateMachine extends BaseStateMachine {
    private static final Logger LOG = LoggerFactory.getLogger(RaftStateMachine.class);

    /** What this node is told. */
    interface Listener {
        void onLeaderChanged();

        void onSnapshotWritten();

        /** No entry is applied after this. */
        void onFailure(Throwable cause);
    }

    private final ReplicatedCommitLog log;
    private final ApplyThrottle throttle;
    private final ReplicaDirectory directory;
    private final LogSpace space;
    private final LogSync sync;
    private final Listener listener;
    private final SnapshotDirectory snapshots;
    private final SnapshotWriter snapshotWriter;
    private final Map<Long, RaftConfigurationProto> memberships = new ConcurrentHashMap<>();
    private TermIndex applying = TermIndex.valueOf(0, RaftLog.INVALID_LOG_INDEX);
    private volatile boolean stopped;

    RaftStateMachine(NodeParts parts, LogSync sync, Listener listener) {
        this.sync = sync;
        this.listener = listener;
        log = parts.log();
        throttle = parts.throttle();
        directory = parts.directory();
        space = parts.space();
        snapshots = new SnapshotDirectory(parts.files().groupDirectory(), space::isPlentiful);
        snapshotWriter = new SnapshotWriter(directory, snapshots, space, listener::onSnapshotWritten, this::fail);
    }

    @Override
    public void initialize(RaftServer server, RaftGroupId group, RaftStorage storage) throws IOException {
        super.initialize(server, group, storage);
        snapshots.init(storage);
        reinitialize();
    }

    @Override
    public synchronized void pause() {
        snapshotWriter.await();
        require(snapshots::syncIncoming);
        if (getLifeCycle().compareAndTransition(LifeCycle.State.RUNNING, LifeCycle.State.PAUSING)) {
            getLifeCycle().transition(LifeCycle.State.PAUSED);
        }
    }

    @Override
    public synchronized void reinitialize() {
        require(() -> {
            Path snapshot = snapshots.refresh().orElse(null);
            log.restore(() -> directory.resetTo(snapshot));
            if (snapshot != null) {
                setLastAppliedTermIndex(
                        requireNonNull(snapshots.getLatestSnapshot()).getTermIndex());
                LOG.info("This node continues from the snapshot {}", snapshot.getFileName());
            }
        });
        getLifeCycle().transition(LifeCycle.State.STARTING);
        getLifeCycle().transition(LifeCycle.State.RUNNING);
    }

    @Override
    public TransactionContext startTransaction(RaftClientRequest request) {
        ByteString entry = request.getMessage().getContent();
        TransactionContext transaction = TransactionContext.newBuilder()
                .setStateMachine(this)
                .setClientRequest(request)
                .setLogData(ByteString.copyFrom(log.stamp().toBytes()).concat(entry))
                .build();
        try {
            space.awaitRoom(entry.size());
            return transaction;
        } catch (StoreException e) {
            return transaction.setException(e);
        }
    }

    @Override
    public synchronized CompletableFuture<Message> applyTransaction(TransactionContext transaction) {
        LogEntryProto entry = transaction.getLogEntry();
        if (isApplying()) {
            applying = TermIndex.valueOf(entry);
            try {
                long workBytes =
                        log.apply(entry.getStateMachineLogEntry().getLogData().toByteArray());
                updateLastAppliedTermIndex(applying);
                throttle.applied(workBytes);
            } catch (RuntimeException | Error e) {
                fail(EntryFailure.explain(entry.getIndex(), e));
            }
        }
        return CompletableFuture.completedFuture(Message.EMPTY);
    }

    /** While paused, a snapshot that is ahead of the entries is being put in place. */
    private boolean isApplying() {
        return !stopped && getLifeCycleState() == LifeCycle.State.RUNNING;
    }

    long appliedIndex() {
        TermIndex last = getLastAppliedTermIndex();
        return last == null ? RaftLog.INVALID_LOG_INDEX : last.getIndex();
    }

    @Override
    public CompletableFuture<Message> query(Message request) {
        return CompletableFuture.completedFuture(
                Message.valueOf(ByteString.copyFrom(log.report().toBytes())));
    }

    void copyStore() {
        snapshotWriter.begin(applying);
    }

    /** Ratis also reports the members that come with a snapshot, so they count only once their entry is applied. */
    @Override
    public void notifyConfigurationChanged(long term, long index, RaftConfigurationProto members) {
        memberships.put(index, members);
    }

    static void applyMembers(RaftConfigurationProto members, ReplicatedCommitLog log) {
        log.setMembers(
                names(Stream.of(
                        members.getPeersList(),
                        members.getOldPeersList(),
                        members.getListenersList(),
                        members.getOldListenersList())),
                names(Stream.of(members.getPeersList())));
    }

    private static Set<String> names(Stream<List<RaftPeerProto>> lists) {
        return lists.flatMap(List::stream)
                .map(peer -> peer.getId().toStringUtf8())
                .collect(Collectors.toSet());
    }

    @Override
    public synchronized void notifyTermIndexUpdated(long term, long index) {
        RaftConfigurationProto members = memberships.remove(index);
        if (isApplying()) {
            super.notifyTermIndexUpdated(term, index);
            if (members != null) {
                require(() -> applyMembers(members, log));
            }
        }
    }

    /** Ratis calls this before each sync of its log. */
    @Override
    public CompletableFuture<Void> flush(long logIndex) {
        require(() -> sync.beforeSync(
                getServer().join().getDivision(getGroupId()).getRaftLog().getFlushIndex()));
        return CompletableFuture.completedFuture(null);
    }

    @Override
    public CompletableFuture<Void> truncate(long logIndex) {
        require(() -> sync.beforeTruncation(logIndex));
        return CompletableFuture.completedFuture(null);
    }

    @Override
    public SnapshotDirectory getStateMachineStorage() {
        return snapshots;
    }

    /** A new leader gets here before it sends anything, so that its vote for itself lasts. */
    @Override
    public void notifyLeaderChanged(RaftGroupMemberId self, @Nullable RaftPeerId leader) {
        if (leader != null) {
            require(sync::syncNames);
            LOG.info("The cluster's leader is {}", Text.quote(leader.toString()));
        }
        listener.onLeaderChanged();
    }

    @Override
    public void notifyLogFailed(Throwable cause, @Nullable LogEntryProto entry) {
        fail(cause);
    }

    /** Applies no more entries, and returns once the store is no longer used. */
    void stop() {
        synchronized (this) {
            stopped = true;
        }
        snapshotWriter.await();
    }

    /** A replica that went on after a failure would differ from the others. */
    private void fail(Throwable cause) {
        stopped = true;
        listener.onFailure(cause);
    }

    /** Ratis only logs a failure. */
    private void require(IoTask work) {
        try {
            work.run();
        } catch (IOException | RuntimeException | Error e) {
            fail(e);
            throw new IllegalStateException(e);
        }
    }
}
