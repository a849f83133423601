package dev.nightjar.cluster.internal.raft;

import dev.nightjar.cluster.internal.replica.ReplicatedCommitLog;
import dev.nightjar.internal.time.Clock;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.ratis.client.RaftClient;
import org.apache.ratis.protocol.Message;
import org.apache.ratis.protocol.RaftPeer;
import org.apache.ratis.thirdparty.com.google.protobuf.UnsafeByteOperations;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Sends this node's pending entry to the Raft leader until it has been applied. Ratis's client would retry too, but only
 * after a time-out, and this node hears of a new leader sooner. Replicas ignore duplicates.
 */
final class LeaderForwarder implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(LeaderForwarder.class);
    private static final Duration TIMEOUT = Duration.ofSeconds(5);
    private static final long AFTER_FAILURE_MILLIS = 50;

    /** An accepted entry is normally applied soon. One that replicas ignored, as during an import, must be sent again. */
    private static final long AFTER_SUCCESS_MILLIS = 1000;

    private final Network network;

    private final Executor background;
    private @Nullable RaftPeer leader;
    private volatile @Nullable RaftClient client;
    private @Nullable Object sent;

    /** Completes with the time at which to send again. */
    private CompletableFuture<Long> outcome = CompletableFuture.completedFuture(0L);

    private final AtomicBoolean broken = new AtomicBoolean();

    LeaderForwarder(Network network, Executor background) {
        this.network = network;

        this.background = background;
    }

    void deliver(ReplicatedCommitLog.PendingEntry pendingEntry, RaftPeer to) {
        boolean due = outcome.isDone() && Clock.SYSTEM.steadyMillis() - outcome.join() >= 0;
        if (pendingEntry.identity() == sent && to.equals(leader) && !due) {
            return;
        }
        if (client == null || !to.equals(leader) || broken.get()) {
            close();
            client = network.client(to, TIMEOUT);
            leader = to;
        }
        sent = pendingEntry.identity();
        RaftClient used = client;
        outcome = used.async()
                .send(Message.valueOf(
                        UnsafeByteOperations.unsafeWrap(pendingEntry.bytes().get())))
                .handle((reply, failure) -> {
                    if (failure != null) {
                        LOG.debug("An entry did not reach the leader: {}", failure.toString());
                        broken.compareAndSet(false, used == client);
                    }
                    return Clock.SYSTEM.steadyMillis()
                            + (failure == null ? AFTER_SUCCESS_MILLIS : AFTER_FAILURE_MILLIS);
                });
    }

    /** Closing waits for the other side, which may be frozen. */
    @Override
    public void close() {
        RaftClient old = client;
        client = null;
        broken.set(false);
        if (old != null) {
            background.execute(() -> {
                try {
                    old.close();
                } catch (IOException e) {
                    LOG.debug("A client did not close cleanly", e);
                }
            });
        }
    }
}
