package dev.nightjar.cluster.internal.raft;

import dev.nightjar.cluster.internal.replica.PendingEntry;
import dev.nightjar.internal.time.Clock;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.LongSupplier;
import org.apache.ratis.client.RaftClient;
import org.apache.ratis.protocol.ClientId;
import org.apache.ratis.protocol.Message;
import org.apache.ratis.protocol.RaftClientReply;
import org.apache.ratis.protocol.RaftClientRequest;
import org.apache.ratis.protocol.RaftPeer;
import org.apache.ratis.server.RaftServer;
import org.apache.ratis.thirdparty.com.google.protobuf.ByteString;
import org.apache.ratis.thirdparty.com.google.protobuf.UnsafeByteOperations;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Sends this node's pending entries to the Raft leader until they have been applied. Ratis's client would retry too, but
 * only after a time-out, and this node hears of a new leader sooner. Replicas ignore duplicates, and entries out of order.
 */
final class LeaderForwarder implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(LeaderForwarder.class);
    private static final Duration TIMEOUT = Duration.ofSeconds(5);
    private static final long AFTER_FAILURE_MILLIS = 50;
    private static final long AFTER_IGNORED_MILLIS = 200;
    private static final long FAILED = -1;

    /** An entry that is still pending must be sent again at this time, once the log has been applied up to this index. */
    private record Outcome(long resendAtMillis, long logIndex) {}

    private final Network network;
    private final RaftServer ownServer;
    private final LongSupplier appliedIndex;
    private final Executor background;
    private final ClientId clientId = ClientId.randomId();
    private final Map<PendingEntry, CompletableFuture<Outcome>> sent = new HashMap<>();
    private @Nullable RaftPeer leader;
    private @Nullable RaftClient client;
    private long callId;

    LeaderForwarder(Network network, RaftServer ownServer, LongSupplier appliedIndex, Executor background) {
        this.network = network;
        this.ownServer = ownServer;
        this.appliedIndex = appliedIndex;
        this.background = background;
    }

    static Message toMessage(PendingEntry entry) {
        return Message.valueOf(ByteString.copyFrom(
                entry.bytes().stream().map(UnsafeByteOperations::unsafeWrap).toList()));
    }

    /** Sends the entries that are new, and all from the first that must be sent again. */
    synchronized void deliver(List<PendingEntry> entries, RaftPeer to) {
        if (!to.equals(leader)) {
            close();
            leader = to;
        }
        sent.keySet().retainAll(entries);
        boolean sending = false;
        for (PendingEntry entry : entries) {
            sending = sending || isDue(sent.get(entry));
            if (sending) {
                sent.put(entry, send(toMessage(entry), to).handle(LeaderForwarder::outcome));
            }
        }
    }

    private boolean isDue(@Nullable CompletableFuture<Outcome> sending) {
        if (sending == null || !sending.isDone()) {
            return sending == null;
        }
        Outcome outcome = sending.join();
        boolean due =
                Clock.SYSTEM.steadyMillis() >= outcome.resendAtMillis && appliedIndex.getAsLong() >= outcome.logIndex;
        if (due && outcome.logIndex == FAILED) {
            closeClient(); // After a failure, Ratis's client fails all later requests too.
        }
        return due;
    }

    private CompletableFuture<RaftClientReply> send(Message message, RaftPeer to) {
        if (!to.getId().equals(ownServer.getId())) {
            client = client != null ? client : network.client(to, TIMEOUT);
            return client.async().send(message);
        }
        try {
            return ownServer.submitClientRequestAsync(RaftClientRequest.newBuilder()
                    .setClientId(clientId)
                    .setServerId(to.getId())
                    .setGroupId(Network.GROUP)
                    .setCallId(++callId)
                    .setMessage(message)
                    .setType(RaftClientRequest.writeRequestType())
                    .build());
        } catch (IOException e) {
            return CompletableFuture.failedFuture(e);
        }
    }

    private static Outcome outcome(@Nullable RaftClientReply reply, @Nullable Throwable failure) {
        if (reply != null && reply.isSuccess()) {
            return new Outcome(Clock.SYSTEM.steadyMillis() + AFTER_IGNORED_MILLIS, reply.getLogIndex());
        }
        LOG.debug("An entry did not reach the leader: {}", Objects.toString(reply, String.valueOf(failure)));
        return new Outcome(Clock.SYSTEM.steadyMillis() + AFTER_FAILURE_MILLIS, FAILED);
    }

    /** Closing waits for the other side, which may be frozen. */
    private void closeClient() {
        RaftClient old = client;
        client = null;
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

    @Override
    public synchronized void close() {
        closeClient();
        sent.clear();
    }
}
