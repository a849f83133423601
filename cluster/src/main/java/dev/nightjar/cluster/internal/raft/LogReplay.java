package dev.nightjar.cluster.internal.raft;

import static java.util.Objects.requireNonNull;

import dev.nightjar.api.NightjarException;
import dev.nightjar.cluster.internal.replica.NodeReport;
import dev.nightjar.cluster.internal.replica.ReplicatedCommitLog;
import dev.nightjar.internal.commitlog.CommitLog;
import dev.nightjar.internal.state.Command;
import dev.nightjar.internal.state.CommitRules;
import dev.nightjar.internal.state.StateLimits;
import dev.nightjar.internal.store.StoreException;
import dev.nightjar.internal.time.Clock;
import dev.nightjar.storage.internal.ReplicaDirectory;
import java.io.IOException;
import java.util.Map;
import org.apache.ratis.proto.RaftProtos.LogEntryProto;
import org.apache.ratis.server.RaftServerConfigKeys.Log.CorruptionPolicy;
import org.apache.ratis.server.protocol.TermIndex;
import org.apache.ratis.server.raftlog.RaftLog;
import org.apache.ratis.server.raftlog.segmented.LogSegment;
import org.apache.ratis.server.raftlog.segmented.LogSegmentPath;
import org.apache.ratis.server.storage.RaftStorage;
import org.apache.ratis.util.SizeInBytes;

/**
 * Fills a stopped node's store from its snapshot and its whole log. Only a majority could tell which of the last entries were
 * committed, so all count: that may add messages that were never acknowledged, and loses none.
 */
public final class LogReplay implements ReplicatedCommitLog.Driver {
    private static final SizeInBytes LARGEST_ENTRY = SizeInBytes.valueOf(Integer.MAX_VALUE);

    private final ReplicaDirectory directory;
    private final ReplicatedCommitLog log;
    private final long endIndex;
    private TermIndex applied = TermIndex.valueOf(0, RaftLog.INVALID_LOG_INDEX);

    /** The entries from the given index on are left out. */
    public LogReplay(ReplicaDirectory directory, long endIndex) {
        this.endIndex = endIndex;
        this.directory = directory;
        // This replica proposes nothing, so it needs no limits, bridges or feeds of its own.
        var config = new CommitLog.Config(
                new StateLimits(Long.MAX_VALUE, 0, 0, 0, CommitRules.forHeap(0)),
                Clock.SYSTEM,
                new Command.ConfigureSessions(Map.of()));
        log = new ReplicatedCommitLog("", directory.store(), config, null, (effects, bytes) -> {}, this);
    }

    public void run() throws IOException {
        var files = new NodeFiles(directory.clusterDirectory());
        if (!files.openLog()) {
            throw new NightjarException("this node never joined its cluster, and has none of its data");
        }
        try (RaftStorage storage = RaftStorage.newBuilder()
                .setDirectory(files.groupDirectory().toFile())
                .setOption(RaftStorage.StartupOption.RECOVER)
                .setStorageFreeSpaceMin(SizeInBytes.ZERO)
                .build()) {
            storage.initialize();
            restoreSnapshot(files, storage);
            if (applied.getIndex() >= endIndex) {
                throw new NightjarException(
                        "this node has a snapshot past the entry " + endIndex + ", so it could apply that entry");
            }
            for (LogSegmentPath segment : LogSegmentPath.getLogSegmentPaths(storage)) {
                LogSegment.readSegmentFile(
                        segment.getPath().toFile(),
                        segment.getStartEnd(),
                        LARGEST_ENTRY,
                        CorruptionPolicy.EXCEPTION,
                        null,
                        this::apply);
            }
        }
        if (log.isImporting() || directory.standaloneData().isPresent()) {
            throw new NightjarException(
                    "this node stopped before the cluster had all of a single node's data; start it again with its peers");
        }
    }

    private void restoreSnapshot(NodeFiles files, RaftStorage storage) throws IOException {
        var snapshots = new SnapshotDirectory(files.groupDirectory(), () -> true);
        snapshots.init(storage);
        snapshots.refresh().ifPresent(snapshot -> {
            log.restore(() -> directory.resetTo(snapshot));
            applied = requireNonNull(snapshots.getLatestSnapshot()).getTermIndex();
        });
    }

    private void apply(LogEntryProto entry) {
        if (entry.getIndex() <= applied.getIndex() || entry.getTerm() < applied.getTerm()) {
            return; // The snapshot includes or supersedes this entry.
        }
        if (entry.getIndex() >= endIndex) {
            return;
        }
        if (entry.getIndex() != applied.getIndex() + 1) {
            throw new StoreException("the cluster's log lacks the entries after " + applied.getIndex());
        }
        applied = TermIndex.valueOf(entry);
        try {
            if (entry.hasStateMachineLogEntry()) {
                log.apply(entry.getStateMachineLogEntry().getLogData().toByteArray());
            } else if (entry.hasConfigurationEntry()) {
                RaftStateMachine.applyMembers(entry.getConfigurationEntry(), log);
            }
        } catch (RuntimeException e) {
            throw (RuntimeException) EntryFailure.explain(entry.getIndex(), e);
        }
    }

    @Override
    public void wake() {}

    @Override
    public NodeReport report() {
        return NodeReport.NONE;
    }

    /** The node may start again, and must then find no snapshot of entries that were not committed. */
    @Override
    public void copyStore() {}

    @Override
    public void close() {}
}
