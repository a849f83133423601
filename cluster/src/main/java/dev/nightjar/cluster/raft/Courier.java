package dev.nightjar.cluster.raft;

import dev.nightjar.cluster.replica.Member;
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
 * Sends a member's entry to the leader until it has been applied. Ratis's client would retry too, but only after a time-out, and
 * this node hears of a new leader sooner. Repeats are dropped when they are applied.
 */
final class Courier implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Courier.class);
    private static final Duration TIMEOUT = Duration.ofSeconds(5);
    private static final long AFTER_FAILURE_MILLIS = 50;

    /** An entry that the leader took is applied here soon, unless it was too early, as while a seed is planted. */
    private static final long AFTER_SUCCESS_MILLIS = 1000;

    private final Network network;

    private final Executor background;
    private @Nullable RaftPeer leader;
    private volatile @Nullable RaftClient client;
    private @Nullable Object sent;

    /** Completes with the time at which to send again. */
    private CompletableFuture<Long> outcome = CompletableFuture.completedFuture(0L);

    private final AtomicBoolean broken = new AtomicBoolean();

    Courier(Network network, Executor background) {
        this.network = network;

        this.background = background;
    }

    void deliver(Member.Proposal proposal, RaftPeer to) {
        boolean due = outcome.isDone() && Clock.SYSTEM.steadyMillis() - outcome.join() >= 0;
        if (proposal.identity() == sent && to.equals(leader) && !due) {
            return;
        }
        if (client == null || !to.equals(leader) || broken.get()) {
            close();
            client = network.client(to, TIMEOUT);
            leader = to;
        }
        sent = proposal.identity();
        RaftClient used = client;
        outcome = used.async()
                .send(Message.valueOf(
                        UnsafeByteOperations.unsafeWrap(proposal.bytes().get())))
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
