package dev.nightjar.cluster.internal.raft;

import org.apache.ratis.conf.Parameters;
import org.apache.ratis.grpc.GrpcFactory;
import org.apache.ratis.grpc.server.GrpcLogAppender;
import org.apache.ratis.proto.RaftProtos.AppendEntriesRequestProto;
import org.apache.ratis.rpc.RpcFactory;
import org.apache.ratis.rpc.RpcType;
import org.apache.ratis.server.RaftServer;
import org.apache.ratis.server.leader.FollowerInfo;
import org.apache.ratis.server.leader.LeaderState;
import org.apache.ratis.server.leader.LogAppender;
import org.apache.ratis.server.raftlog.RaftLogIOException;
import org.jspecify.annotations.Nullable;

/**
 * Ratis's gRPC transport, except that a follower hears of a commit at once. Ratis itself either waits for the next heartbeat
 * or writes an entry for each commit, which doubles the syncs. It finds this class by its name.
 */
public final class PromptCommitRpc implements RpcType {
    @Override
    public String name() {
        return PromptCommitRpc.class.getName();
    }

    @Override
    public RpcFactory newFactory(Parameters parameters) {
        return new GrpcFactory(parameters) {
            @Override
            public LogAppender newLogAppender(RaftServer.Division server, LeaderState leader, FollowerInfo follower) {
                return new Appender(server, leader, follower);
            }
        };
    }

    private static final class Appender extends GrpcLogAppender {
        private long announcedIndex;

        Appender(RaftServer.Division server, LeaderState leader, FollowerInfo follower) {
            super(server, leader, follower);
        }

        /** Ratis asks for a request whenever a commit or a reply leaves the follower behind, and sends none for null. */
        @Override
        public @Nullable AppendEntriesRequestProto newAppendEntriesRequest(long callId, boolean heartbeat)
                throws RaftLogIOException {
            AppendEntriesRequestProto request = super.newAppendEntriesRequest(callId, heartbeat);
            // While entries are on their way, a heartbeat names no previous entry, and so commits nothing.
            if (request == null
                    && !hasPendingDataRequests()
                    && Math.min(
                                    getRaftLog().getLastCommittedIndex(),
                                    getFollower().getMatchIndex())
                            > announcedIndex) {
                request = super.newAppendEntriesRequest(callId, true);
            }
            if (request != null && request.hasPreviousLog()) {
                announcedIndex = Math.min(
                        request.getLeaderCommit(), request.getPreviousLog().getIndex() + request.getEntriesCount());
            }
            return request;
        }
    }
}
