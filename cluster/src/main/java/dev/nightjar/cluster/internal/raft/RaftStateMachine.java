package dev.nightjar.cluster.internal.raft;

import static java.util.Objects.requireNonNull;

import dev.nightjar.cluster.internal.replica.ReplicatedCommitLog;
import dev.nightjar.storage.internal.ReplicaDirectory;
import dev.nightjar.storage.internal.journal.IoTask;
import dev.nightjar.util.Disk;
import dev.nightjar.util.Text;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.ratis.proto.RaftProtos.LogEntryProto;
import org.apache.ratis.proto.RaftProtos.RaftConfigurationProto;
import org.apache.ratis.protocol.Message;
import org.apache.ratis.protocol.RaftClientRequest;
import org.apache.ratis.protocol.RaftGroupId;
import org.apache.ratis.protocol.RaftGroupMemberId;
import org.apache.ratis.protocol.RaftPeerId;
import org.apache.ratis.server.RaftServer;
import org.apache.ratis.server.protocol.TermIndex;
import org.apache.ratis.server.raftlog.RaftLog;
import org.apache.ratis.server.storage.RaftStorage;
import org.apache.ratis.statemachine.SnapshotInfo;
import org.apache.ratis.statemachine.StateMachineStorage;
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

    /** Small entries count as this much, since replaying them takes time too. */
    private static final int LEAST_ENTRY_BYTES = 4096;

    private final ReplicatedCommitLog log;
    private final ApplyThrottle throttle;
    private final ReplicaDirectory directory;
    private final long snapshotBytes;
    private final Runnable onNewLeader;
    private final Consumer<Throwable> onFailure;
    private final SnapshotDirectory snapshots = new SnapshotDirectory();
    private final AtomicLong bytesSinceSnapshot = new AtomicLong();
    private final Map<Long, Set<String>> memberships = new ConcurrentHashMap<>();
    private Path logDirectory = Path.of("");
    private List<Object> syncedNames = List.of();

    RaftStateMachine(
            ReplicatedCommitLog log,
            ApplyThrottle throttle,
            ReplicaDirectory directory,
            long snapshotBytes,
            Runnable onNewLeader,
            Consumer<Throwable> onFailure) {
        this.log = log;
        this.throttle = throttle;
        this.directory = directory;
        this.snapshotBytes = snapshotBytes;
        this.onNewLeader = onNewLeader;
        this.onFailure = onFailure;
    }

    @Override
    public void initialize(RaftServer server, RaftGroupId group, RaftStorage storage) throws IOException {
        super.initialize(server, group, storage);
        logDirectory = storage.getStorageDir().getCurrentDir().toPath();
        snapshots.init(storage);
        reinitialize();
    }

    @Override
    public synchronized void pause() {
        attempt(snapshots::syncIncoming);
        if (getLifeCycle().compareAndTransition(LifeCycle.State.RUNNING, LifeCycle.State.PAUSING)) {
            getLifeCycle().transition(LifeCycle.State.PAUSED);
        }
    }

    @Override
    public synchronized void reinitialize() {
        attempt(() -> snapshots.refresh().ifPresent(snapshot -> {
            log.restore(() -> directory.resetTo(snapshot));
            setLastAppliedTermIndex(
                    requireNonNull(snapshots.getLatestSnapshot()).getTermIndex());
            LOG.info("This node continues from the snapshot {}", snapshot.getFileName());
        }));
        getLifeCycle().transition(LifeCycle.State.STARTING);
        getLifeCycle().transition(LifeCycle.State.RUNNING);
    }

    @Override
    public TransactionContext startTransaction(RaftClientRequest request) {
        boolean takeSnapshot = bytesSinceSnapshot.get()
                >= Math.max(snapshotBytes, directory.store().usage().usedBytes() / 2);
        if (takeSnapshot) {
            bytesSinceSnapshot.set(0);
        }
        byte[] stamp = log.stamp(takeSnapshot).toBytes();
        return TransactionContext.newBuilder()
                .setStateMachine(this)
                .setClientRequest(request)
                .setLogData(
                        ByteString.copyFrom(stamp).concat(request.getMessage().getContent()))
                .build();
    }

    @Override
    public synchronized CompletableFuture<Message> applyTransaction(TransactionContext transaction) {
        LogEntryProto entry = transaction.getLogEntry();
        ByteString data = entry.getStateMachineLogEntry().getLogData();

        // While paused, a snapshot that is ahead of this entry is being put in place.
        if (getLifeCycleState() == LifeCycle.State.RUNNING) {
            updateLastAppliedTermIndex(TermIndex.valueOf(entry));
            attempt(() -> {
                long workBytes = log.apply(data.toByteArray());
                // A small entry can cause much work, all of which a restart repeats unless a snapshot holds it.
                bytesSinceSnapshot.addAndGet(Math.max(LEAST_ENTRY_BYTES, workBytes));
                throttle.applied(workBytes);
            });
        }
        return CompletableFuture.completedFuture(Message.EMPTY);
    }

    void removeAbandonedTransfers() {
        attempt(snapshots::removeAbandonedTransfers);
    }

    void copyStore() {
        attempt(() -> snapshots.add(getLastAppliedTermIndex(), directory::copyTo));
        bytesSinceSnapshot.set(0);
    }

    /** Ratis also reports the members that come with a snapshot, so they count only once their entry is applied. */
    @Override
    public void notifyConfigurationChanged(long term, long index, RaftConfigurationProto members) {
        memberships.put(index, names(members));
    }

    static Set<String> names(RaftConfigurationProto members) {
        return Stream.of(
                        members.getPeersList(),
                        members.getOldPeersList(),
                        members.getListenersList(),
                        members.getOldListenersList())
                .flatMap(List::stream)
                .map(peer -> peer.getId().toStringUtf8())
                .collect(Collectors.toSet());
    }

    @Override
    public synchronized void notifyTermIndexUpdated(long term, long index) {
        Set<String> members = memberships.remove(index);
        if (getLifeCycleState() == LifeCycle.State.RUNNING) {
            super.notifyTermIndexUpdated(term, index);
            attempt(() -> Optional.ofNullable(members).ifPresent(log::retainMembers));
        }
    }

    /** Ratis calls this before each sync of its log. It syncs the files, but not the directory that names them. */
    @Override
    public CompletableFuture<Void> flush(long logIndex) {
        attempt(() -> {
            List<Object> names = List.of(Disk.list(logDirectory), Files.getLastModifiedTime(logDirectory));
            if (!names.equals(syncedNames)) {
                Disk.sync(logDirectory);
                syncedNames = names;
            }
        });
        return CompletableFuture.completedFuture(null);
    }

    @Override
    public long takeSnapshot() {
        SnapshotInfo latest = snapshots.getLatestSnapshot();
        return latest == null ? RaftLog.INVALID_LOG_INDEX : latest.getIndex();
    }

    @Override
    public StateMachineStorage getStateMachineStorage() {
        return snapshots;
    }

    @Override
    public void notifyLeaderChanged(RaftGroupMemberId self, @Nullable RaftPeerId leader) {
        if (leader != null) {
            LOG.info("The cluster's leader is {}", Text.quote(leader.toString()));
        }
        onNewLeader.run();
    }

    @Override
    public void notifyLogFailed(Throwable cause, @Nullable LogEntryProto entry) {
        onFailure.accept(cause);
    }

    /** Ratis only logs a failure, and a replica that went on after one would differ from the others. */
    private void attempt(IoTask work) {
        try {
            work.run();
        } catch (IOException | RuntimeException | Error e) {
            onFailure.accept(e);
            throw new IllegalStateException(e);
        }
    }
}
