package dev.nightjar.cluster.internal.raft;

import org.apache.ratis.proto.RaftProtos.CommitInfoProto;
import org.apache.ratis.server.RaftServer;
import org.apache.ratis.server.raftlog.RaftLog;
import org.apache.ratis.statemachine.SnapshotInfo;

/** Deletes the log that a snapshot has made needless. It keeps what a slow member still lacks, but for no more than one snapshot. */
final class LogPurger {
    private final LogSpace space;
    private long latestIndex = RaftLog.INVALID_LOG_INDEX;
    private long previousIndex = RaftLog.INVALID_LOG_INDEX;
    private long purgedIndex = RaftLog.INVALID_LOG_INDEX;

    LogPurger(LogSpace space) {
        this.space = space;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // Ratis reports a failure as one of the log.
    void purge(RaftServer.Division division) {
        SnapshotInfo latest = division.getStateMachine().getLatestSnapshot();
        if (latest != null && latest.getIndex() != latestIndex) {
            previousIndex = latestIndex;
            latestIndex = latest.getIndex();
        }
        if (purgedIndex == latestIndex) {
            return;
        }
        long slowest = division.getCommitInfos().stream()
                .mapToLong(CommitInfoProto::getCommitIndex)
                .min()
                .orElse(latestIndex);
        // The entry before a follower's next must stay too.
        long index = space.isPressed() ? latestIndex : Math.clamp(slowest - 1, previousIndex, latestIndex);
        if (index > purgedIndex) {
            purgedIndex = index;
            division.getRaftLog().purge(index);
        }
    }
}
