package dev.nightjar.cluster.raft;

import static java.util.Objects.requireNonNull;

import dev.nightjar.api.NightjarException;
import dev.nightjar.cluster.replica.Member;
import dev.nightjar.internal.commitlog.CommitLog;
import dev.nightjar.internal.state.Command;
import dev.nightjar.internal.state.CommitRules;
import dev.nightjar.internal.state.StateLimits;
import dev.nightjar.internal.store.StoreException;
import dev.nightjar.internal.time.Clock;
import dev.nightjar.storage.ReplicaFolder;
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
public final class LogReplay implements Member.Driver {
    private static final SizeInBytes LARGEST_ENTRY = SizeInBytes.valueOf(Integer.MAX_VALUE);

    private final ReplicaFolder folder;
    private final Member member;
    private TermIndex applied = TermIndex.valueOf(0, RaftLog.INVALID_LOG_INDEX);

    public LogReplay(ReplicaFolder folder) {
        this.folder = folder;
        // A member that proposes nothing has no use for limits, bridges or feeds of its own.
        var plan = new CommitLog.Config(
                new StateLimits(0, 0, 0, 0, CommitRules.forHeap(0)),
                Clock.SYSTEM,
                new Command.ConfigureSessions(Map.of()));
        member = new Member("", folder.store(), plan, null, (effects, bytes) -> {}, this);
    }

    public void run() throws IOException {
        var files = new NodeFiles(folder.clusterFolder());
        if (!files.openLog()) {
            throw new NightjarException("this node never joined its cluster, and has none of its data");
        }
        try (RaftStorage storage = RaftStorage.newBuilder()
                .setDirectory(files.groupFolder().toFile())
                .setOption(RaftStorage.StartupOption.RECOVER)
                .setStorageFreeSpaceMin(SizeInBytes.ZERO)
                .build()) {
            storage.initialize();
            restoreSnapshot(storage);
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
        if (member.isSeeding() || folder.seed().isPresent()) {
            throw new NightjarException(
                    "this node stopped before the cluster had all of a single node's data; start it again with its peers");
        }
    }

    private void restoreSnapshot(RaftStorage storage) throws IOException {
        var snapshots = new SnapshotFolder();
        snapshots.init(storage);
        snapshots.refresh().ifPresent(snapshot -> {
            member.restore(() -> folder.resetTo(snapshot));
            applied = requireNonNull(snapshots.getLatestSnapshot()).getTermIndex();
        });
    }

    private void apply(LogEntryProto entry) {
        if (entry.getIndex() <= applied.getIndex() || entry.getTerm() < applied.getTerm()) {
            return; // The snapshot has it, or has replaced it.
        }
        if (entry.getIndex() != applied.getIndex() + 1) {
            throw new StoreException("the cluster's log lacks the entries after " + applied.getIndex());
        }
        applied = TermIndex.valueOf(entry);
        if (entry.hasStateMachineLogEntry()) {
            member.apply(entry.getStateMachineLogEntry().getLogData().toByteArray());
        } else if (entry.hasConfigurationEntry()) {
            member.keepOnly(RaftMachine.names(entry.getConfigurationEntry()));
        }
    }

    @Override
    public void wake() {}

    /** The node may start again, and must then find no snapshot of entries that were not committed. */
    @Override
    public void copyStore() {}

    @Override
    public void close() {}
}
