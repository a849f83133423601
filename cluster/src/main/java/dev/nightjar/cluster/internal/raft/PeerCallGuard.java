package dev.nightjar.cluster.internal.raft;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.concurrent.Executor;
import org.apache.ratis.proto.RaftProtos.AppendEntriesRequestProto;
import org.apache.ratis.proto.RaftProtos.InstallSnapshotRequestProto;
import org.apache.ratis.proto.RaftProtos.RequestVoteReplyProto;
import org.apache.ratis.thirdparty.io.grpc.ForwardingServerCall;
import org.apache.ratis.thirdparty.io.grpc.ForwardingServerCallListener;
import org.apache.ratis.thirdparty.io.grpc.Metadata;
import org.apache.ratis.thirdparty.io.grpc.ServerCall;
import org.apache.ratis.thirdparty.io.grpc.ServerCallExecutorSupplier;
import org.apache.ratis.thirdparty.io.grpc.ServerCallHandler;
import org.apache.ratis.thirdparty.io.grpc.ServerInterceptor;
import org.jspecify.annotations.Nullable;

/** Does what Ratis has no hook for: holds back what a leader sends while the disk is full, and syncs a vote before it is given. */
final class PeerCallGuard implements ServerInterceptor, ServerCallExecutorSupplier {
    private final LogSpace space;
    private final LogSync sync;

    PeerCallGuard(LogSpace space, LogSync sync) {
        this.space = space;
        this.sync = sync;
    }

    @Override
    public <Q, A> ServerCall.Listener<Q> interceptCall(
            ServerCall<Q, A> call, Metadata headers, ServerCallHandler<Q, A> next) {
        ServerCall<Q, A> syncing = new ForwardingServerCall.SimpleForwardingServerCall<>(call) {
            @Override
            public void sendMessage(A answer) {
                if (answer instanceof RequestVoteReplyProto vote
                        && vote.getServerReply().getSuccess()) {
                    syncVote();
                }
                super.sendMessage(answer);
            }
        };
        return new ForwardingServerCallListener.SimpleForwardingServerCallListener<>(next.startCall(syncing, headers)) {
            @Override
            public void onMessage(Q request) {
                if (request instanceof AppendEntriesRequestProto append && append.getEntriesCount() > 0) {
                    space.awaitRoom(append.getSerializedSize());
                } else if (request instanceof InstallSnapshotRequestProto chunk) {
                    space.awaitRoom(chunk.getSerializedSize());
                }
                super.onMessage(request);
            }
        };
    }

    /** Entries are taken on the thread that reads them, which saves a hand-off for each. Other calls may block, and get the pool. */
    @Override
    public <Q, A> @Nullable Executor getExecutor(ServerCall<Q, A> call, Metadata headers) {
        return "appendEntries".equals(call.getMethodDescriptor().getBareMethodName()) ? Runnable::run : null;
    }

    private void syncVote() {
        try {
            sync.syncNames();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
